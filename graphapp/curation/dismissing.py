"""Take trouble off the list of what needs attention, and put it back."""

from graphapp.access import audit
from graphapp.access.caller import Role, current_caller
from graphapp.lineage.errors import BadQuestion, NotFound
from graphapp.lineage.node_ids import ID_IN_MESSAGE, resolve
from graphapp.lineage.quality.attention import TOPICS, needs_attention, trouble_of
from graphapp.models import Dismissal
from graphapp.store.facts import RunFact
from graphapp.store.history import open_history
from graphapp.store.write_lock import write_transaction
from graphapp.util.ids import key_of
from graphapp.util.text import quoted
from graphapp.util.times import now_micros


def set_dismissed(topic: str, node_id: str, dismissed: bool) -> str:
    """`node_id` is that of an entry of the topic, listed or dismissed. Returns it as the list spells it."""
    if topic not in TOPICS:
        raise BadQuestion(f"topic must be one of {', '.join(TOPICS)}.")
    with open_history() as history:
        node_id, attention = resolve(history, node_id).id, needs_attention(history)
    listed = [trouble for trouble in map(trouble_of, attention.findings(topic)) if trouble.about.id == node_id]
    aside = {
        one.dismissal.id: trouble
        for one in attention.dismissed
        if one.topic == topic and (trouble := trouble_of(one.finding)).about.id == node_id
    }
    if not (listed or aside):
        raise NotFound(f"{quoted(node_id, ID_IN_MESSAGE)} is not listed under {topic}. It may have been mended.")
    caller = current_caller()
    for trouble in (*listed, *aside.values()):
        caller.require(Role.WRITE, trouble.named.namespace, trouble.named.name)
    if not (listed if dismissed else aside):
        return node_id
    with write_transaction():
        for trouble in listed if dismissed else ():
            about = trouble.about
            kind, name_key = ("job", about.job.key) if isinstance(about, RunFact) else ("dataset", about.name_key)
            Dismissal(
                id=key_of(topic, kind, name_key, trouble.subject),
                topic=topic,
                kind=kind,
                name_key=name_key,
                subject=trouble.subject,
                through=trouble.time,
                dismissed_at=now_micros(),
                dismissed_by=caller.name,
            ).save()
        if not dismissed:
            Dismissal.objects.filter(id__in=aside).delete()
        audit.record("dismiss trouble" if dismissed else "restore trouble", f"{node_id} ({topic})")
    return node_id

"""Take trouble off the list of what needs attention, and put it back."""

from graphapp.access import audit
from graphapp.access.caller import Role, current_caller
from graphapp.lineage.errors import BadQuestion, NotFound
from graphapp.lineage.node_ids import ID_IN_MESSAGE, resolve
from graphapp.lineage.quality.attention import TOPICS, Attention
from graphapp.models import Dismissal
from graphapp.store.history import open_history
from graphapp.store.write_lock import health_transaction
from graphapp.util.ids import key_of
from graphapp.util.text import quoted
from graphapp.util.times import now_micros


def set_dismissed(topic: str, node_id: str, dismissed: bool) -> str:
    """`node_id` is that of an entry of the topic, listed or dismissed. Returns it as the list spells it."""
    if topic not in TOPICS:
        raise BadQuestion(f"topic must be one of {', '.join(TOPICS)}.")
    with open_history() as history:
        node_id, attention = resolve(history, node_id).id, Attention(history)
        listed = [entry for entry in attention.entries(topic) if entry.node_id == node_id]
    aside = {row.id: entry for own, entry, row in attention.dismissed if own == topic and entry.node_id == node_id}
    if not (listed or aside):
        raise NotFound(f"{quoted(node_id, ID_IN_MESSAGE)} is not listed under {topic}. It may have been mended.")
    caller = current_caller()
    for entry in (*listed, *aside.values()):
        caller.require(Role.WRITE, entry.named.namespace, entry.named.name)
    if not (listed if dismissed else aside):
        return node_id
    with health_transaction():
        for entry in listed if dismissed else ():
            run = entry.run if entry.signal.of_job else None
            kind, name_key = ("job", run.job.key) if run else ("dataset", entry.last.name_key)
            subject = run.run_id if run else entry.last.version or ""
            Dismissal(
                id=key_of(topic, kind, name_key, subject),
                topic=topic,
                kind=kind,
                name_key=name_key,
                subject=subject,
                through=entry.time,
                dismissed_at=now_micros(),
                dismissed_by=caller.name,
            ).save()
        if not dismissed:
            Dismissal.objects.filter(id__in=aside).delete()
        audit.record("dismiss trouble" if dismissed else "restore trouble", f"{node_id} ({topic})")
    return node_id

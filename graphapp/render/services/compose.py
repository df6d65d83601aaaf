"""Draws some minutes of a range on the layout of all of it."""

import math
from collections import Counter

from graphapp.entities.ids import EntityRef
from graphapp.render import geometry
from graphapp.render.cards.badges import add_badges
from graphapp.render.cards.compose import BOTTOM_MARGIN
from graphapp.render.cards.labels import system_of
from graphapp.render.cards.notes import Remark
from graphapp.render.layout import Rectangle
from graphapp.render.picture import Card, Choice, Counts, Link, Row, ServicesPicture
from graphapp.render.services.edge_labels import make_link, plate_height
from graphapp.render.services.identity import IN_LINEAGE, card_id
from graphapp.render.services.placing import Connection, place
from graphapp.render.services.selection import Selection, Wanted, select
from graphapp.render.services.traffic import Minutes, Traffic
from graphapp.render.short_names import clip_apart, split_name
from graphapp.render.text_width import clip, printable, text_width
from graphapp.render.wording import joined
from graphapp.util.text import plural
from graphapp.util.times import format_time

_NARROWEST, _WIDEST = 136, 208


def compose_services(traffic: Traffic, wanted: Wanted, shown: Minutes) -> ServicesPicture:
    chosen = select(traffic, wanted)
    titles = clip_apart(
        {card_id(entity): _title(traffic, entity) for entity in chosen.entities},
        _WIDEST - 2 * geometry.PADDING,
        geometry.TITLE_SIZE,
    )
    needed = max((text_width(title, geometry.TITLE_SIZE, bold=True) for title in titles.values()), default=0)
    index = {entity: number for number, entity in enumerate(chosen.entities)}
    edges = tuple(
        Connection(index[series.key.src], index[series.key.dst], plate_height(series)) for series in chosen.edges
    )
    placing = place(len(index), max(_NARROWEST, math.ceil(needed) + 2 * geometry.PADDING), edges)

    order = sorted(chosen.entities, key=lambda entity: placing.cards[index[entity]])
    drawn_at = {entity: number for number, entity in enumerate(order)}
    cards = [_card(traffic, entity, titles[card_id(entity)], placing.cards[index[entity]]) for entity in order]
    links = [
        make_link(series, shown, (drawn_at[series.key.src], drawn_at[series.key.dst]), path, placing.plates[number])
        for number, (series, path) in enumerate(zip(chosen.edges, placing.paths, strict=True))
    ]
    _mark_cards(traffic, order, cards, links, shown)
    for card in cards:
        card.focus = card.id == wanted.around
    boxes = [*placing.cards, *placing.plates.values()]
    kinds = Counter(entity.type for entity in order)
    return ServicesPicture(
        view="services",
        focus=wanted.around or "",
        moment=_minutes_text(shown),
        caption=_caption(chosen, shown),
        layout_key=placing.key,
        stable=True,
        width=placing.layout.width,
        height=max([placing.layout.height, *(box.y + box.height + BOTTOM_MARGIN for box in boxes)]),
        truncated=chosen.truncated,
        counts=Counts(
            **dict.fromkeys(Counts.__struct_fields__, 0)
            | {"datasets": kinds["dataset"], "jobs": kinds["job"], "services": kinds["service"]}
        ),
        cards=cards,
        edges=sorted(links, key=lambda link: (link.origin, link.destination, link.id)),
        frames=[],
        groups=[],
        namespaces=[],
        start=format_time(shown.start),
        end=format_time(shown.end),
        matching_entities=chosen.matching_entities,
        matching_edges=chosen.matching_edges,
        types=[Choice(name=name, count=count) for name, count in sorted(chosen.types.items())],
        relations=[Choice(name=name, count=count) for name, count in sorted(chosen.relations.items())],
    )


def _title(traffic: Traffic, entity: EntityRef) -> str:
    name = traffic.name_of(entity).name
    return split_name(name, entity.type == "job").core if entity.type in IN_LINEAGE else printable(name)


def _card(traffic: Traffic, entity: EntityRef, title: str, where: Rectangle) -> Card:
    namespace, name = traffic.name_of(entity)
    subtitle = joined(printable(entity.type), printable(namespace))
    if entity.type == "dataset":
        subtitle = joined(system_of(namespace), *split_name(name).path[-1:])
    elif entity.type == "service" and entity not in traffic.entities:
        subtitle = joined(printable(namespace), "sent no spans")
    return Card(
        id=card_id(entity),
        kind="dataset" if entity.type == "dataset" else "service" if entity.type == "service" else "entity",
        entity_type=entity.type,
        shape="chamfered" if entity.type == "service" else "box",
        x=where.x,
        y=where.y,
        width=where.width,
        height=where.height,
        namespace=namespace,
        name=name,
        title=title,
        subtitle=clip(subtitle, where.width - 2 * geometry.PADDING, geometry.TEXT_SIZE),
        rows=[Row(id=card_id(entity), y=where.height // 2, time=None, marks=("bare",))],
        marks=("virtual",) * (entity.type == "service" and entity not in traffic.entities),
    )


def _mark_cards(traffic: Traffic, order: list[EntityRef], cards: list[Card], links: list[Link], shown: Minutes) -> None:
    active = {end for link in links if "idle" not in link.marks for end in (link.origin, link.destination)}
    for number, entity in enumerate(order):
        if number not in active and all(row.window_start not in shown.each for row in traffic.entities.get(entity, ())):
            cards[number].marks += ("ghost",)
    text = "not answering" if len(shown.each) == 1 else "stopped answering"
    remarks = [
        Remark("unanswered", text, f"It left calls from {cards[link.origin].name} unanswered", "bad", (callee.id,))
        for link in links
        if "unanswered" in link.marks and (callee := cards[link.destination])
    ]
    add_badges(remarks, {card.id: card for card in cards})


def _minutes_text(shown: Minutes) -> str:
    start, end = (format_time(time)[:16].replace("T", " ") for time in shown)
    return f"{start} to {end} UTC"


def _caption(chosen: Selection, shown: Minutes) -> str:
    entities = f"{len(chosen.entities):,} {'entity' if len(chosen.entities) == 1 else 'entities'}"
    cut = f"truncated from {chosen.matching_entities:,} entities and {plural(chosen.matching_edges, 'edge')}"
    return joined(f"{entities}, {plural(len(chosen.edges), 'edge')}", _minutes_text(shown), cut * chosen.truncated)

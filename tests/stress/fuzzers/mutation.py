"""Random changes to bytes, text, JSON and protobuf that mostly keep the structure, so that they get deep."""

import copy
import json

ODD_INTEGERS = (-(2**31), -2, -1, 0, 1, 2, 3, 4, 5, 7, 64, 255, 4097, 2**16, 2**24, 2**31 - 1)
ODD_FLOATS = (-1e308, -1.0, -0.5, 0.0, 5e-324, 1e-300, 1e-40, 0.5, 0.999999, 1.0, 1e30, 3.5e38, 1e308)
ODD_TEXTS = ("", " ", "x", "\0", "nan", "inf", "-inf", "(", "%", "{0}", "^a*$", "*", "<b>", "é" * 300, "a/b", "1")
ODD_VALUES = (None, True, False, 2**63, 10**30, [], [0], [[]], [1, 1], [2**40] * 3, {}, *ODD_TEXTS[:7], -1, 0, 0.5)


def few(chance):
    return range(chance.choice((1, 1, 1, 2, 2, 4)))


def mutate_sequence(chance, whole, scraps):
    """Text or bytes with pieces cut out, repeated, moved, or replaced by `scraps`."""
    for _change in few(chance):
        at, other = chance.randint(0, len(whole)), chance.randint(0, len(whole))
        size, scrap = chance.choice((1, 1, 2, 4, 8, 40)), chance.choice(scraps)
        piece, gone = chance.choice(
            [
                *[(scrap, len(scrap))] * 4,
                *[(scrap, 0), (whole[:0], size), (whole[other : other + size], size)] * 2,
                (whole[at : at + size] * chance.choice((2, 9, 300)), 0),
                (whole[:0], len(whole) * (chance.random() < 0.3)),
            ]
        )
        whole = whole[:at] + piece + whole[at + gone :]
    return whole


def mutate_bytes(chance, data, keep_length=False):
    scraps = [chance.randbytes(1), chance.randbytes(1), b"\0", b"\xff", b"\xff" * 8, b"\0" * 4, b"\xff\xff\xff\x7f"]
    if not keep_length:
        return mutate_sequence(chance, data, scraps)
    changed = bytearray(data)
    # Formats such as HDF5 are mostly padding, which nothing reads.
    used = [place for place, byte in enumerate(data) if byte] or [0]
    for _change in few(chance):
        at, scrap = chance.choice(used) + chance.choice((0, 0, 1, 3)), chance.choice(scraps)
        changed[at : at + len(scrap)] = scrap
    return bytes(changed[: len(data)])


def like(chance, value, others=()):
    """Another value of the same type: near it, at an edge, or from elsewhere in the file."""
    kin = [other for other in others if type(other) is type(value)] or [value]
    match value:
        case bool():
            return not value
        case int():
            return chance.choice((value + 1, value - 1, value * 2, chance.choice(kin), chance.choice(ODD_INTEGERS)))
        case float():
            return chance.choice((-value, chance.choice(kin), chance.choice(ODD_FLOATS), chance.choice(ODD_FLOATS)))
        case str():
            return chance.choice((chance.choice(kin), chance.choice(kin), chance.choice(ODD_TEXTS)))
        case list() if value:
            return chance.choice((value[:-1], value[1:], value[::-1], [*value, value[-1]], value * 2, []))
    return chance.choice(kin)


def places_in(value, name=None):
    """Every (container, key, name of the nearest field) of a JSON value. Long lists would take nearly every draw."""
    for key in range(min(len(value), 12)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        own = key if isinstance(key, str) else name
        yield value, key, own
        yield from places_in(value[key], own)


def mutate_json(chance, value, words=()):
    """Changes `value` in place. `words` are further texts to try, such as the names of layers."""
    for _change in few(chance):
        if not (places := list(places_in(value))):
            break
        owner, key, name = chance.choice(places)
        namesakes = [other[field] for other, field, its_name in places if its_name == name]
        anything = [other[field] for other, field, _name in chance.choices(places, k=30)]
        draw = chance.random()
        if draw < 0.1:
            del owner[key]
        elif draw < 0.2 or owner[key] is None:
            owner[key] = copy.deepcopy(chance.choice([*ODD_VALUES, *anything]))
        elif draw < 0.4:
            owner[key] = copy.deepcopy(chance.choice(namesakes))
        else:
            owner[key] = copy.deepcopy(like(chance, owner[key], [*anything, *words]))
    return value


def mutate_json_text(chance, text, words=()):
    return json.dumps(mutate_json(chance, json.loads(text), words)).encode()


def fields_in(message):
    for field, value in message.ListFields():
        yield message, field
        if field.message_type:
            for child in value if field.is_repeated else [value]:
                yield from fields_in(child)


def mutate_proto(chance, message, words=()):
    """Changes `message` in place."""
    for _change in few(chance):
        if not (fields := list(fields_in(message))):
            break
        owner, field = chance.choice(fields)
        value = getattr(owner, field.name)
        others = [*words, *(_scalar(chance, *each) for each in chance.choices(fields, k=30))]
        if chance.random() < 0.08:
            owner.ClearField(field.name)
        elif field.is_repeated:
            _mutate_repeated(chance, field, value, others)
        elif field.enum_type:
            setattr(owner, field.name, chance.choice(field.enum_type.values).number)
        elif not field.message_type:
            setattr(owner, field.name, _like_scalar(chance, value, others))


def _mutate_repeated(chance, field, items, others):
    at, draw = chance.randrange(len(items)), chance.random()
    if draw < 0.2:
        del items[at]
    elif draw < 0.4:
        items.insert(chance.randrange(len(items)), copy.deepcopy(items[at]))
    elif field.message_type:
        items[at].CopyFrom(copy.deepcopy(chance.choice(items)))
    else:
        items[at] = _like_scalar(chance, items[at], others)


def _scalar(chance, owner, field):
    value = getattr(owner, field.name)
    return chance.choice(value) if field.is_repeated else value


def _like_scalar(chance, value, others):
    if isinstance(value, bytes):
        return mutate_bytes(chance, value, keep_length=chance.random() < 0.8)
    changed = like(chance, value, others)
    return max(-(2**31), min(changed, 2**31 - 1)) if isinstance(changed, int) else changed

"""Tables that keep only their latest entries."""


def remember[Key, Value](table: dict[Key, Value], key: Key, value: Value, limit: int) -> None:
    table.pop(key, None)  # so that it counts as the latest
    table[key] = value
    if len(table) > limit:
        del table[next(iter(table))]

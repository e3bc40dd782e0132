import pytest

from models.files import scratch
from models.files.scratch import disk_map


@pytest.mark.parametrize("memory", [0, 400, 1 << 20])
def test_a_map_answers_alike_in_memory_and_on_disk(memory, monkeypatch):
    monkeypatch.setattr(scratch, "MAP_MEMORY_BYTES", memory)
    keys = [f"key {number}" for number in range(6)]
    with disk_map() as stored:
        assert all(stored.add(key, number) for number, key in enumerate(keys))
        assert not any(stored.add(key, "later") for key in keys)
        assert [stored.count(key) for key in keys] == [1, 2, 3, 4, 5, 6]
        assert [stored.pop(key) for key in keys[::2]] == ["1", "3", "5"]
        assert list(map(stored.get, keys)) == [None, "2", None, "4", None, "6"]
        assert [stored.count("new") for _ in range(3)] == [1, 2, 3]

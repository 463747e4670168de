"""The order in which a folder's photos come."""

from cornerd.folders import photos_in


def test_numbers_sort_by_value_and_letters_without_case(tmp_path):
    names = [
        *("0.jpg", "00.jpg", "9.jpg", "10.jpg", f"{10**30}.jpg", "-1.jpg"),
        *("A2.jpg", "a02.jpg", "a2.jpg", "a2/1.jpg", "a2b.jpg", "a10.jpg", "a.jpg", "a/z.jpg"),
        *("b.jpg/inside.png", "É.JPG"),
    ]
    for name in [*names, "a/.hidden.jpg", ".hidden/1.jpg", "jpg", "a/notes.txt"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "linked").symlink_to("a")
    assert photos_in(tmp_path) == [tmp_path / name for name in names]


def test_a_linked_folder_counts_once_and_leads_in_no_circle(tmp_path):
    for name in ("photos/a/1.jpg", "card/2.jpg", "card/deeper/3.dng", "beside/4.jpg"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    links = {"photos/b": "../card", "photos/c": "../card", "photos/up": "..", "photos/self": "self"}
    for link, target in (links | {"card/back": "../photos"}).items():
        (tmp_path / link).symlink_to(target)
    names = ["a/1.jpg", "b/2.jpg", "b/deeper/3.dng"]
    assert photos_in(tmp_path / "photos") == [tmp_path / "photos" / name for name in names]

import pytest

from models.product import Listing, Product
from models.resolution.variants import candidate_clusters, find_variants
from models.retrieval.index import build_retriever


def differs(ours, theirs):
    """Give the kinds in which two clusters differ, which must be the same from either side."""
    clusters = {
        id: [
            Listing(f"{id}/{at}", Product(each) if isinstance(each, str) else each, cluster=str(id))
            for at, each in enumerate(side if isinstance(side, list) else [side])
        ]
        for id, side in ((1, ours), (2, theirs))
    }
    retriever = build_retriever([*clusters[1], *clusters[2]])
    one, other = (
        [
            difference.kind
            for differences in find_variants(
                own, {id: clusters[id] for id in candidate_clusters(own, retriever)}
            ).values()
            for difference in differences
        ]
        for own in clusters.values()
    )
    assert one == other
    return one


def tee(colour, size, **fields):
    attributes = (("Color", colour), ("Size", size))
    return Product(f"Linen Tee - {colour}, {size}", attributes=attributes, **fields)


@pytest.mark.parametrize(
    ("ours", "theirs", "kinds"),
    [
        ("Apple iPhone 13 128GB Black", "iPhone 13 Apple, weiß, 256 GB", ["colour", "storage"]),
        ("Nike T-Shirt Herren Gr. XL schwarz", "Nike T-Shirt Herren Gr. M schwarz", ["size"]),
        ("Футболка Adidas белая размер 48", "Футболка Adidas черная размер 48", ["colour"]),
        ("小米手机 13 黑色 256GB", "小米手机 13 白色 256GB", ["colour"]),
        ("VODA STUDENA 1,5 L", "Voda Studena 500 ml", ["quantity"]),
        ("Coca-Cola 330 ml", "Coca Cola 6 x 0,33 l", ["pack"]),
        ("Coca-Cola 2 l", "Coca-Cola 4 x 500 ml", ["quantity", "pack"]),
        ("Heinz Beans 415g", "Heinz Beans 415g 4 pack", ["pack"]),
        ("Samsung Frame TV 55 inch", "Samsung Frame TV 65 inch", ["quantity"]),
        (tee("Oatmeal", "38", mpn="T-1"), tee("Fjord", "40", mpn="T-2"), ["colour", "size"]),
        (Product("Jana voda 1 l", "Jamnica"), "Jana voda 1,5 l", ["quantity"]),
    ],
)
def test_variants_say_how_they_differ(ours, theirs, kinds):
    assert differs(ours, theirs) == kinds


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("Apple iPhone 13 Black", "Apple iPhone 14 White"),
        ("Apple iPhone 13 Black", "Apple iPhone 13 Pro White"),
        ("Apple iPhone 13 Black", "Case for Apple iPhone 13 White"),
        ("Apple iPhone 13 Black", "Apple iPhone 13"),
        ("Coca-Cola 330 ml", "Coca-Cola Zero 500 ml"),
        ("Coca-Cola 12 fl oz", "Coca-Cola 355 ml"),
        ("Whiskas tuna 12 x 85 g", "Whiskas tuna 12 pack 1020 g"),
        ("Gordon's Gin 0.7 l", "Gordon's Gin Pink 1 l"),
        ("Dukat mlijeko 2,8% 1 l", "Dukat mlijeko 3,2% 0,5 l"),
        ("Lipton tea 40 g", "Lipton tea 20 pcs 40 g"),
        (["Beko WM74 washer 7 kg", "Washer 7 kg"], ["Hoover HL14 washer 9 kg", "Washer 9 kg"]),
        ("Black XL", "White XL"),
        (tee("Black", "M", brand="Nike"), tee("White", "M", brand="Adidas")),
        (["Pixel 8 Black", "Pixel 8 White"], "Pixel 8 White"),
    ],
)
def test_other_products_and_possible_duplicates_are_no_variants(ours, theirs):
    assert differs(ours, theirs) == []

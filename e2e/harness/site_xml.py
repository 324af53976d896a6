"""Hadoop's `*-site.xml` files."""

from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree

Properties = Mapping[str, object]


def write(path: Path, properties: Properties) -> None:
    root = ElementTree.Element("configuration")
    for name, value in properties.items():
        element = ElementTree.SubElement(root, "property")
        ElementTree.SubElement(element, "name").text = name
        ElementTree.SubElement(element, "value").text = str(value).lower() if isinstance(value, bool) else str(value)
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(path, encoding="utf-8")


def read(conf_dir: Path) -> dict[str, str]:
    """The properties of every site file in a directory."""
    return {
        element.findtext("name", ""): element.findtext("value", "")
        for path in sorted(conf_dir.glob("*-site.xml"))
        for element in ElementTree.parse(path).iter("property")
    }


def as_flags(properties: Properties) -> list[str]:
    """The `-D` options that Hadoop's tools and Howdah's both take."""
    return [word for name, value in properties.items() for word in ("-D", f"{name}={value}")]

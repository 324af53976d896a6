//! One record in Avro's JSON encoding, spelt as Java spells it.

use std::io::{self, Read, Write};

use howdah_mapreduce::Datum;

use super::schema::{Definition, Schema, Type};
use super::{
    MAX_LEN, damaged, read_array, read_bytes, read_count, read_fixed, read_length, read_long,
    too_large,
};

const MAX_DEPTH: usize = 256;

pub(super) fn line(schema: &Schema, input: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut writer = Writer { schema, input, out: Vec::new() };
    writer.value(&schema.root, 0)?;
    writer.out.push(b'\n');
    Ok(writer.out)
}

struct Writer<'a, R> {
    schema: &'a Schema,
    input: &'a mut R,
    out: Vec<u8>,
}

impl<R: Read> Writer<'_, R> {
    fn value(&mut self, kind: &Type, depth: usize) -> io::Result<()> {
        if depth > MAX_DEPTH {
            return Err(damaged(format!("a record is nested more than {MAX_DEPTH} deep")));
        }
        if self.out.len() > MAX_LEN {
            return Err(too_large());
        }
        match kind {
            Type::Named(name) => self.named(name, depth)?,
            Type::Array(item) => self.items(*b"[]", |writer| writer.value(item, depth + 1))?,
            Type::Map(value) => self.items(*b"{}", |writer| {
                let key = read_bytes(writer.input)?;
                writer.member(&String::from_utf8_lossy(&key), value, depth)
            })?,
            Type::Union(branches) => {
                let branch = self.choose(branches)?;
                let label = match branch {
                    Type::Named(name) if name == "null" => return self.value(branch, depth),
                    Type::Named(name) => name,
                    Type::Map(_) => "map",
                    Type::Array(_) | Type::Union(_) => "array",
                };
                self.out.push(b'{');
                self.member(label, branch, depth)?;
                self.out.push(b'}');
            }
        }
        Ok(())
    }

    fn named(&mut self, name: &str, depth: usize) -> io::Result<()> {
        let input = &mut *self.input;
        match (name, self.schema.definitions.get(name)) {
            ("null", _) => self.out.extend(b"null"),
            ("boolean", _) => write!(self.out, "{}", read_array(input)? != [0])?,
            ("int" | "long", _) => write!(self.out, "{}", read_long(input)?)?,
            // Going through the shortest text keeps 0.1 from becoming 0.10000000149011612.
            ("float", _) => {
                let text = f32::from_le_bytes(read_array(input)?).to_string();
                number(text.parse().map_err(damaged)?, &mut self.out);
            }
            ("double", _) => number(f64::from_le_bytes(read_array(input)?), &mut self.out),
            ("string", _) => {
                string(String::from_utf8_lossy(&read_bytes(input)?).chars(), &mut self.out)
            }
            ("bytes", _) => string(read_bytes(input)?.into_iter().map(char::from), &mut self.out),
            (_, Some(Definition::Fixed(len))) => {
                string(read_fixed(input, *len)?.into_iter().map(char::from), &mut self.out)
            }
            (_, Some(Definition::Enum(symbols))) => {
                string(self.choose(symbols)?.chars(), &mut self.out)
            }
            (_, Some(Definition::Record(fields))) => {
                self.out.push(b'{');
                for (index, (name, kind)) in fields.iter().enumerate() {
                    self.out.extend((index > 0).then_some(b','));
                    self.member(name, kind, depth)?;
                }
                self.out.push(b'}');
            }
            (_, None) => return Err(damaged(format!("its schema does not define {name}"))),
        }
        Ok(())
    }

    fn choose<'c, T>(&mut self, choices: &'c [T]) -> io::Result<&'c T> {
        let index = usize::try_from(read_length(self.input)?).ok();
        index
            .and_then(|index| choices.get(index))
            .ok_or_else(|| damaged("a value does not fit the schema"))
    }

    fn member(&mut self, name: &str, kind: &Type, depth: usize) -> io::Result<()> {
        string(name.chars(), &mut self.out);
        self.out.push(b':');
        self.value(kind, depth + 1)
    }

    fn items(
        &mut self,
        [open, close]: [u8; 2],
        mut item: impl FnMut(&mut Self) -> io::Result<()>,
    ) -> io::Result<()> {
        self.out.push(open);
        let start = self.out.len();
        while let count @ 1.. = read_count(self.input)? {
            for _ in 0..count {
                self.out.extend((self.out.len() > start).then_some(b','));
                item(self)?;
            }
        }
        self.out.push(close);
        Ok(())
    }
}

/// JSON has no NaN or Infinity, so they are written as strings.
fn number(value: f64, out: &mut Vec<u8>) {
    let quote = (!value.is_finite()).then_some(b'"');
    out.extend(quote);
    f64::write_text(value, out);
    out.extend(quote);
}

fn string(chars: impl Iterator<Item = char>, out: &mut Vec<u8>) {
    out.push(b'"');
    for c in chars {
        match "\"\\\u{8}\u{c}\n\r\t".find(c) {
            Some(index) => out.extend([b'\\', b"\"\\bfnrt"[index]]),
            None if c < ' ' => out.extend(format!("\\u{:04X}", u32::from(c)).bytes()),
            None => out.extend(c.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    out.push(b'"');
}

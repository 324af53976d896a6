//! Hadoop's file-name patterns.
//!
//! They are not `globset`'s, whose `?` and `[..]` match one byte and not one character.

use crate::at_once::try_map;
use crate::{Error, FileStatus, FileSystem, Path, Result};

/// The most patterns that braces may expand to.
const MAX_ALTERNATIVES: usize = 100_000;

/// A pattern for one name: `*`, `?`, `[a-c]`, `[^a]` or `[!a]`, `{a,b}`, and `\` to escape.
#[derive(Debug, Clone)]
pub struct NamePattern(Matcher);

#[derive(Debug, Clone)]
enum Matcher {
    Literal(String),
    Wildcard(regex::Regex),
}

impl NamePattern {
    /// Compiles a pattern.
    pub fn new(pattern: &str) -> Result<Self> {
        let illegal = |why: &str| Error::other(format!("Illegal file pattern: {why}: `{pattern}`"));
        let (mut regex, mut literal) = (String::from("(?s)^(?:"), String::new());
        let (mut in_class, mut open_braces, mut wildcard) = (false, 0, false);
        let mut chars = pattern.chars().peekable();
        while let Some(c) = chars.next() {
            match c {
                '[' if !in_class => {
                    (in_class, wildcard) = (true, true);
                    let negated = chars.next_if(|c| matches!(c, '^' | '!')).is_some();
                    regex += if negated { "[^" } else { "[" };
                }
                ']' | '-' if in_class => {
                    in_class = c == '-';
                    regex.push(c);
                }
                '*' | '?' if !in_class => {
                    wildcard = true;
                    regex += if c == '*' { ".*" } else { "." };
                }
                '{' if !in_class => {
                    (open_braces, wildcard) = (open_braces + 1, true);
                    regex += "(?:";
                }
                ',' if !in_class && open_braces > 0 => regex.push('|'),
                '}' if !in_class && open_braces > 0 => {
                    open_braces -= 1;
                    regex.push(')');
                }
                _ => {
                    let escaped = if c == '\\' { chars.next() } else { Some(c) };
                    let c = escaped.ok_or_else(|| illegal("Missing escaped character"))?;
                    regex += &regex::escape(c.encode_utf8(&mut [0; 4]));
                    literal.push(c);
                }
            }
        }
        if in_class {
            return Err(illegal("Unclosed character class"));
        }
        if open_braces > 0 {
            return Err(illegal("Unclosed group"));
        }
        if !wildcard {
            return Ok(Self(Matcher::Literal(literal)));
        }
        match regex::Regex::new(&(regex + ")$")) {
            Ok(regex) => Ok(Self(Matcher::Wildcard(regex))),
            Err(_) => Err(illegal("Invalid character class, or groups nested too deeply")),
        }
    }

    /// The one name that fits, without its escapes, if the pattern has no wildcard.
    pub fn literal(&self) -> Option<&str> {
        match &self.0 {
            Matcher::Literal(literal) => Some(literal),
            Matcher::Wildcard(_) => None,
        }
    }

    /// Whether the whole of `name` fits the pattern.
    pub fn matches(&self, name: &str) -> bool {
        match &self.0 {
            Matcher::Literal(literal) => literal == name,
            Matcher::Wildcard(regex) => regex.is_match(name),
        }
    }
}

/// Finds what matches `pattern`, listing only the directories in which a wildcard is tried.
pub(crate) fn expand<F: FileSystem + ?Sized>(fs: &F, pattern: &Path) -> Result<Vec<FileStatus>> {
    let mut matches = Vec::new();
    for alternative in split_braces_with_slashes(pattern.path())? {
        let alternative = pattern.with_path(&alternative);
        // The working directory's own name is never a pattern.
        let start = if alternative.is_absolute() { "/" } else { "" };
        let mut candidates = vec![(fs.qualify(&pattern.with_path(start)), None::<FileStatus>)];
        for component in alternative.components() {
            candidates.retain(|(_, status)| status.as_ref().is_none_or(|status| status.is_dir));
            candidates = step(fs, candidates, &NamePattern::new(component)?)?;
        }
        let (listed, unseen): (Vec<_>, Vec<_>) =
            candidates.into_iter().partition(|(_, status)| status.is_some());
        matches.extend(listed.into_iter().filter_map(|(_, status)| status));
        matches.extend(try_map(&unseen, |(path, _)| fs.try_status(path))?.into_iter().flatten());
    }
    matches.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(matches)
}

/// A path that matches so far. It has a status if a listing gave one, and may not exist otherwise.
type Candidate = (Path, Option<FileStatus>);

fn step<F: FileSystem + ?Sized>(
    fs: &F,
    parents: Vec<Candidate>,
    pattern: &NamePattern,
) -> Result<Vec<Candidate>> {
    if let Some(name) = pattern.literal() {
        return Ok(parents.iter().map(|(parent, _)| (parent.join(name), None)).collect());
    }
    let found = try_map(&parents, |(parent, _)| fitting(fs, parent, pattern))?;
    Ok(found.into_iter().flatten().map(|entry| (entry.path.clone(), Some(entry))).collect())
}

fn fitting<F: FileSystem + ?Sized>(
    fs: &F,
    parent: &Path,
    pattern: &NamePattern,
) -> Result<Vec<FileStatus>> {
    // A file lists as itself, and is not its own child.
    let fits = |entry: &FileStatus| entry.path != *parent && pattern.matches(entry.path.name());
    let (mut children, mut next) = (Vec::new(), Some(String::new()));
    while let Some(after) = next {
        let (page, remaining) = match fs.list_page(parent, &after) {
            Err(Error::NotFound(_)) => break,
            page => page?,
        };
        next = page.last().filter(|_| remaining > 0).map(|last| last.path.name().to_owned());
        children.extend(page.into_iter().filter(fits));
    }
    Ok(children)
}

/// Rewrites `{a,b/c}` as `a` and `b/c`, so that what remains can be matched a component at a time.
fn split_braces_with_slashes(pattern: &str) -> Result<Vec<String>> {
    let (mut done, mut pending) = (Vec::new(), vec![pattern.to_owned()]);
    while let Some(pattern) = pending.pop() {
        match first_group_with_slash(&pattern) {
            None => done.push(pattern),
            Some(marks) => {
                let (before, after) =
                    (&pattern[..marks[0]], &pattern[marks[marks.len() - 1] + 1..]);
                let choices = marks.windows(2).map(|pair| &pattern[pair[0] + 1..pair[1]]);
                pending.extend(choices.map(|choice| format!("{before}{choice}{after}")));
            }
        }
        if done.len() + pending.len() > MAX_ALTERNATIVES {
            return Err(Error::other(format!(
                "Illegal file pattern: its braces give more than {MAX_ALTERNATIVES} alternatives"
            )));
        }
    }
    Ok(done)
}

/// The offsets of the opening brace, the commas and the closing brace of that group.
fn first_group_with_slash(pattern: &str) -> Option<Vec<usize>> {
    let (mut depth, mut has_slash, mut marks) = (0, false, Vec::new());
    let mut chars = pattern.char_indices();
    while let Some((at, c)) = chars.next() {
        match (c, depth) {
            ('\\', _) => drop(chars.next()),
            ('{', 0) => (depth, has_slash, marks) = (1, false, vec![at]),
            ('{', _) => depth += 1,
            (',', 1) => marks.push(at),
            ('}', 1) if has_slash => {
                marks.push(at);
                return Some(marks);
            }
            ('}', 1..) => depth -= 1,
            ('/', 1..) => has_slash = true,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_match_as_in_hadoop() {
        for (pattern, yes, no) in [
            ("a*", "a.b\nc", "ba"),
            ("a?c", "aéc", "ac"),
            ("[a-c]x", "bx", "dx"),
            ("[^a]", "b", "a"),
            ("[!a]", "b", "a"),
            ("{a,b{c,d}}e", "bde", "be"),
            ("a\\*", "a*", "ab"),
            ("a.(b)+*", "a.(b)+", "axbb"),
            ("a,b}", "a,b}", "a"),
        ] {
            let compiled = NamePattern::new(pattern).unwrap();
            assert!(compiled.matches(yes) && !compiled.matches(no), "{pattern}");
        }
    }

    #[test]
    fn malformed_patterns_are_refused() {
        for pattern in ["[a", "{a", "a\\", "[z-a]", "[]"] {
            let message = NamePattern::new(pattern).unwrap_err().to_string();
            assert!(message.starts_with("Illegal file pattern"), "{message}");
        }
    }

    #[test]
    fn only_braces_that_hold_a_slash_are_split() {
        let mut split = split_braces_with_slashes("/{x,y}/{a,b/{c,d/e}}z").unwrap();
        split.sort();
        assert_eq!(split, ["/{x,y}/az", "/{x,y}/b/cz", "/{x,y}/b/d/ez"]);
        assert!(split_braces_with_slashes(&"{a/,b}".repeat(20)).is_err());
    }
}

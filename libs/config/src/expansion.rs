//! Substitution of `${variables}` in a property's value.

/// Hadoop's bound on substitutions in one value. It also ends cycles.
const MAX_SUBSTITUTIONS: usize = 20;

/// Replaces `${property}`, `${env.NAME}`, `${env.NAME:-default}` and `${env.NAME-default}`,
/// innermost first. A variable that has no value stays as it is written, as in Hadoop.
pub(crate) fn expand(
    text: &str,
    property: impl Fn(&str) -> Option<String>,
    environment: impl Fn(&str) -> Option<String>,
) -> String {
    let mut text = text.to_owned();
    let mut from = 0;
    let mut substitutions = 0;
    while substitutions < MAX_SUBSTITUTIONS {
        let Some(close) = text[from..].find('}').map(|at| from + at) else { break };
        let replacement = text[from..close].rfind("${").and_then(|at| {
            let open = from + at;
            let name = &text[open + 2..close];
            let value = match name.strip_prefix("env.") {
                Some(variable) => environment_value(variable, &environment),
                None => property(name).or_else(|| java_property(name, &environment)),
            };
            Some((open, value?))
        });
        match replacement {
            Some((open, value)) => {
                text.replace_range(open..=close, &value);
                substitutions += 1;
            }
            None => from = close + 1,
        }
    }
    text
}

fn environment_value(variable: &str, lookup: &impl Fn(&str) -> Option<String>) -> Option<String> {
    if let Some((name, default)) = variable.split_once(":-") {
        Some(lookup(name).filter(|value| !value.is_empty()).unwrap_or_else(|| default.into()))
    } else if let Some((name, default)) = variable.split_once('-') {
        Some(lookup(name).unwrap_or_else(|| default.into()))
    } else {
        lookup(variable)
    }
}

/// The JVM's system properties that Hadoop's files commonly mention.
fn java_property(name: &str, lookup: &impl Fn(&str) -> Option<String>) -> Option<String> {
    match name {
        "user.name" => lookup("USER").or_else(|| lookup("HADOOP_USER_NAME")),
        "user.home" => lookup("HOME"),
        "java.io.tmpdir" => Some(std::env::temp_dir().display().to_string()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expanded(text: &str) -> String {
        let pick = |table: &'static [(&str, &str)]| {
            move |name: &str| table.iter().find(|row| row.0 == name).map(|row| row.1.to_owned())
        };
        let properties = pick(&[("a", "${b}/x"), ("b", "é"), ("c.é", "deep"), ("loop", "${loop}")]);
        expand(text, properties, pick(&[("POD", "p-0"), ("EMPTY", ""), ("USER", "ann")]))
    }

    #[test]
    fn variables_nest() {
        assert_eq!(expanded("${a}:${c.${b}}:${user.name}"), "é/x:deep:ann");
    }

    #[test]
    fn the_environment_takes_defaults() {
        assert_eq!(expanded("${env.POD} ${env.EMPTY:-1} ${env.EMPTY-2} ${env.NO-3}"), "p-0 1  3");
    }

    #[test]
    fn unknown_and_circular_variables_stay_as_written() {
        assert_eq!(expanded("{x} ${none} ${b} ${loop}"), "{x} ${none} é ${loop}");
    }
}

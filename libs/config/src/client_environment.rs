//! The variables that lead a client, Howdah's or Hadoop's, to a cluster.

use std::path::Path;

/// The variables for a directory of site files, a token file and that token's user.
pub fn client_variables(
    conf_dir: &Path,
    token_file: &Path,
    user: &str,
) -> [(&'static str, String); 3] {
    [
        ("HADOOP_CONF_DIR", conf_dir.display().to_string()),
        ("HADOOP_TOKEN_FILE_LOCATION", token_file.display().to_string()),
        ("HADOOP_USER_NAME", user.to_owned()),
    ]
}

/// Lines that give a POSIX shell these variables, whatever their values hold.
pub fn exports(variables: &[(&str, String)]) -> String {
    variables
        .iter()
        .map(|(name, value)| format!("export {name}='{}'\n", value.replace('\'', r"'\''")))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_stays_text_in_the_shell() {
        assert_eq!(exports(&[("A", "it's $(x)".into())]), "export A='it'\\''s $(x)'\n");
    }
}

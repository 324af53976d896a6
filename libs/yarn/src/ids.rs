//! The ids of applications and containers, in Hadoop's spelling.

use std::fmt;
use std::str::FromStr;

/// Text that is not the id that was expected.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{text}` is not an id of the form {example}")]
pub struct InvalidId {
    text: String,
    example: &'static str,
}

fn invalid(text: &str, example: &'static str) -> InvalidId {
    InvalidId { text: text.chars().take(100).collect(), example }
}

/// Names an application, and the MapReduce job that it runs. Later ones sort later.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ApplicationId {
    /// When the ResourceManager that accepted it started, in milliseconds since the epoch.
    pub cluster_timestamp: u64,
    /// Counts that ResourceManager's applications, from 1.
    pub sequence: u32,
}

impl ApplicationId {
    /// The id of its job: `job_1700000000000_0001`.
    pub fn job_id(&self) -> String {
        format!("job_{}_{:04}", self.cluster_timestamp, self.sequence)
    }

    /// Reads what [`ApplicationId::job_id`] wrote.
    pub fn from_job_id(text: &str) -> Result<Self, InvalidId> {
        Self::parse(text, "job_").ok_or_else(|| invalid(text, "job_1700000000000_0001"))
    }

    fn parse(text: &str, prefix: &str) -> Option<Self> {
        let (timestamp, sequence) = text.strip_prefix(prefix)?.split_once('_')?;
        Some(Self { cluster_timestamp: timestamp.parse().ok()?, sequence: sequence.parse().ok()? })
    }
}

impl fmt::Display for ApplicationId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "application_{}_{:04}", self.cluster_timestamp, self.sequence)
    }
}

impl FromStr for ApplicationId {
    type Err = InvalidId;

    fn from_str(text: &str) -> Result<Self, InvalidId> {
        Self::parse(text, "application_")
            .ok_or_else(|| invalid(text, "application_1700000000000_0001"))
    }
}

/// Names one of an application's masters, and the containers that it gets.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AttemptId {
    /// Its application.
    pub application: ApplicationId,
    /// Counts the application's attempts, from 1.
    pub number: u32,
}

impl fmt::Display for AttemptId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ApplicationId { cluster_timestamp, sequence } = self.application;
        write!(f, "appattempt_{cluster_timestamp}_{sequence:04}_{:06}", self.number)
    }
}

const SEQUENCE_BITS: u32 = 40;

/// Names a container.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ContainerId {
    /// Its application.
    pub application: ApplicationId,
    /// The number of the master that it belongs to, from 1.
    pub attempt: u32,
    /// Counts its attempt's containers from 1, which is the master. The bits above the 40th count
    /// the ResourceManager's restarts, so that no id is given out twice.
    pub number: u64,
}

impl ContainerId {
    /// The id of the `sequence`th container that an attempt gets after `epoch` restarts.
    pub fn new(application: ApplicationId, attempt: u32, epoch: u32, sequence: u64) -> Self {
        let sequence = sequence & ((1 << SEQUENCE_BITS) - 1);
        Self { application, attempt, number: u64::from(epoch) << SEQUENCE_BITS | sequence }
    }

    /// Whether this is its attempt's first container.
    pub fn is_master(&self) -> bool {
        self.sequence() == 1
    }

    /// Its attempt.
    pub fn attempt_id(&self) -> AttemptId {
        AttemptId { application: self.application, number: self.attempt }
    }

    /// How often the ResourceManager had restarted when it granted this container.
    pub fn epoch(&self) -> u32 {
        (self.number >> SEQUENCE_BITS) as u32
    }

    fn sequence(&self) -> u64 {
        self.number & ((1 << SEQUENCE_BITS) - 1)
    }

    fn parse(text: &str) -> Option<Self> {
        let rest = text.strip_prefix("container_")?;
        let (epoch, rest) = match rest.strip_prefix('e') {
            Some(rest) => rest.split_once('_')?,
            None => ("0", rest),
        };
        let (rest, sequence) = rest.rsplit_once('_')?;
        let (application, attempt) = rest.rsplit_once('_')?;
        Some(Self::new(
            ApplicationId::parse(application, "")?,
            attempt.parse().ok()?,
            epoch.parse().ok()?,
            sequence.parse().ok()?,
        ))
    }
}

impl fmt::Display for ContainerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("container_")?;
        if let epoch @ 1.. = self.epoch() {
            write!(f, "e{epoch:02}_")?;
        }
        let ApplicationId { cluster_timestamp, sequence } = self.application;
        write!(f, "{cluster_timestamp}_{sequence:04}_{:02}_{:06}", self.attempt, self.sequence())
    }
}

impl FromStr for ContainerId {
    type Err = InvalidId;

    fn from_str(text: &str) -> Result<Self, InvalidId> {
        Self::parse(text).ok_or_else(|| invalid(text, "container_1700000000000_0001_01_000001"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const APPLICATION: ApplicationId = ApplicationId { cluster_timestamp: 17, sequence: 3 };

    #[test]
    fn ids_are_spelled_as_hadoop_spells_them() {
        assert_eq!(APPLICATION.to_string(), "application_17_0003");
        assert_eq!("application_17_0003".parse(), Ok(APPLICATION));
        assert_eq!(ApplicationId::from_job_id(&APPLICATION.job_id()), Ok(APPLICATION));
        for (epoch, text) in
            [(0, "container_17_0003_02_000005"), (4, "container_e04_17_0003_02_000005")]
        {
            let id = ContainerId::new(APPLICATION, 2, epoch, 5);
            assert_eq!(id.to_string(), text);
            assert_eq!(text.parse(), Ok(id));
        }
    }

    #[test]
    fn other_text_is_refused() {
        for text in ["", "application_17", "application_17_x", "job_17_0003", "container_e_1"] {
            assert!(text.parse::<ApplicationId>().is_err());
            assert!(text.parse::<ContainerId>().is_err());
        }
    }
}

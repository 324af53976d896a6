//! Keys that jobs read.

keys! {
    /// The number of reduce tasks.
    REDUCES: u32 = "mapreduce.job.reduces", "1";
}

//! The order that `spec.after` puts jobs in.

use std::borrow::Borrow;
use std::collections::{HashMap, VecDeque};

use kube::ResourceExt;

use crate::MapReduceJob;

impl MapReduceJob {
    /// A shortest chain of `after` that leads from this job back to it, if there is one.
    pub fn dependency_cycle<Job: Borrow<Self>>(
        &self,
        find: impl Fn(&str) -> Option<Job>,
    ) -> Option<Vec<String>> {
        let own = self.name_any();
        let mut named_by = HashMap::new();
        let mut queue = VecDeque::from([(own.clone(), self.spec.after.clone())]);
        while let Some((name, after)) = queue.pop_front() {
            if after.contains(&own) {
                let mut chain: Vec<_> =
                    std::iter::successors(Some(&name), |name| named_by.get(*name))
                        .cloned()
                        .collect();
                chain.reverse();
                chain.push(own);
                return Some(chain);
            }
            for next in after {
                if let Some(job) = find(&next).filter(|_| !named_by.contains_key(&next)) {
                    named_by.insert(next.clone(), name.clone());
                    queue.push_back((next, job.borrow().spec.after.clone()));
                }
            }
        }
        None
    }
}

//! What the words on the command line ask for.

use crate::Result;
use crate::contender::Contender;
use crate::workload::Workload;

const DEFAULT_CONTENDERS: [&str; 5] = ["interpreter", "auto", "rust", "luau", "luajit"];

#[derive(Default)]
pub struct Plan {
    pub workloads: Vec<Workload>,
    pub contenders: Vec<Contender>,
    pub startup: bool,
    pub compile: bool,
    pub editing: bool,
    pub csv: bool,
}

impl Plan {
    pub fn from_words(words: &[impl AsRef<str>]) -> Result<Self> {
        let workloads = Workload::all()?;
        let mut plan = Self::default();
        for word in words {
            plan.add(word.as_ref(), &workloads)?;
        }
        let wants_only_reports =
            (plan.startup || plan.compile || plan.editing || plan.csv) && plan.contenders.is_empty();
        if plan.workloads.is_empty() && !wants_only_reports {
            plan.workloads = workloads;
        }
        if plan.contenders.is_empty() {
            for name in DEFAULT_CONTENDERS {
                plan.contenders.extend(Contender::parse(name)?);
            }
        }
        Ok(plan)
    }

    fn add(&mut self, word: &str, workloads: &[Workload]) -> Result<()> {
        if word == "startup" {
            self.startup = true;
        } else if word == "compile" {
            self.compile = true;
        } else if word == "editing" {
            self.editing = true;
        } else if word == "csv" {
            self.csv = true;
        } else if let Some(contender) = Contender::parse(word)? {
            self.contenders.push(contender);
        } else if workloads.iter().any(|workload| workload.matches(word)) {
            self.workloads.extend(workloads.iter().filter(|workload| workload.matches(word)).cloned());
        } else {
            return Err(format!("`{word}` is not a workload, a contender or a report; see --help").into());
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan(line: &str) -> Result<Plan> {
        Plan::from_words(&line.split_whitespace().collect::<Vec<_>>())
    }

    #[test]
    fn no_words_mean_every_workload_and_the_default_contenders() {
        let plan = plan("").unwrap();
        assert_eq!(plan.workloads.len(), Workload::all().unwrap().len());
        assert!(plan.contenders.iter().map(|contender| &contender.label).eq(DEFAULT_CONTENDERS));
        assert!(!plan.startup && !plan.compile);
    }

    #[test]
    fn words_come_in_any_order() {
        let plan = plan("auto:2 parallel/heat compile lua serial/fib").unwrap();
        assert!(plan.workloads.iter().map(Workload::title).eq(["parallel/heat", "serial/fib"]));
        assert!(plan.contenders.iter().map(|contender| &contender.label).eq(["auto:2", "lua"]));
        assert!(plan.compile);
    }

    #[test]
    fn a_report_alone_runs_no_workload() {
        assert!(plan("startup").unwrap().workloads.is_empty());
    }

    #[test]
    fn mistakes_are_refused() {
        for line in ["paralel", "serial/heat", "auto:0", "auto:many"] {
            assert!(plan(line).is_err(), "{line}");
        }
    }
}

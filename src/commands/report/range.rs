//! The two states of a repository that a report compares.

use crate::base::git::{Error, ObjectId, Repository, State};

#[derive(Debug)]
pub struct Range {
    pub old: ObjectId,
    pub new: State,
    /// Both ends, as the user would call them.
    pub from: String,
    pub to: String,
}

impl Range {
    /// Reads `REV`, `OLD..NEW` or `OLD...NEW` as `git diff` does. `uncommitted` is the later
    /// side unless the words name one.
    pub fn parse(
        repository: &Repository,
        words: Option<&str>,
        uncommitted: State,
    ) -> Result<Self, Error> {
        let to = if uncommitted == State::Index { "the index" } else { "the work tree" }.to_owned();
        let Some(words) = words else {
            return Ok(Self { old: repository.head()?, new: uncommitted, from: "HEAD".into(), to });
        };
        let Some((from, to)) = words.split_once("..") else {
            let old = repository.commit(words)?;
            return Ok(Self { old, new: uncommitted, from: words.to_owned(), to });
        };
        let since_fork = to.strip_prefix('.');
        let [from, to] = [from, since_fork.unwrap_or(to)]
            .map(|name| if name.is_empty() { "HEAD" } else { name }.to_owned());
        let (old, new) = (repository.commit(&from)?, repository.commit(&to)?);
        let (old, from) = match since_fork {
            Some(_) => (repository.merge_base(&old, &new)?, format!("the merge base with {from}")),
            None => (old, from),
        };
        Ok(Self { old, new: State::Commit(new), from, to })
    }
}

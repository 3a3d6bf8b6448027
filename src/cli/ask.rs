//! `--interactive`: one question for each proposal of the run.

use std::time::{Duration, Instant};

use console::{Key, Term};

use crate::commands::mend::Consent;
use crate::exec::CANCEL;
use crate::output::console::say;
use crate::output::proposals::{Decision, Matter, Proposals};

/// Adds the answers to what was accepted before. `None` after Ctrl-C, or if the terminal goes away.
pub fn ask(proposals: &Proposals, mut consent: Consent) -> Option<Consent> {
    let mut matters = proposals.matters(false, true);
    matters.retain(|matter| !matter.0.iter().all(|decision| consent.ids.contains(&decision.id)));
    ask_about(matters, &mut consent)?;
    Some(consent)
}

fn ask_about(matters: Vec<Matter>, consent: &mut Consent) -> Option<()> {
    let total = matters.len();
    for (index, matter) in matters.into_iter().enumerate() {
        say(&format!("\nQuestion {} of {total}\n{}", index + 1, matter.describe()));
        match (
            choose("[a]ccept, [s]kip, go through its [p]arts, or [q]uit asking?", "aspq")?,
            &matter.0[..],
        ) {
            ('a', all) => consent.ids.extend(all.iter().map(|decision| decision.id.clone())),
            ('p', [only]) => ask_for_places(only, consent)?,
            ('p', _) => {
                ask_about(matter.0.into_iter().map(|one| Matter(vec![one])).collect(), consent)?
            }
            ('q', _) => break,
            _ => {}
        }
    }
    Some(())
}

fn ask_for_places(decision: &Decision, consent: &mut Consent) -> Option<()> {
    for (index, place) in decision.places.iter().enumerate() {
        say(&format!("\n  Place {} of {}\n{}", index + 1, decision.places.len(), place.describe()));
        match choose("[a]ccept, [s]kip, or [q]uit this proposal?", "asq")? {
            'a' => {
                consent.places.insert((
                    decision.id.clone(),
                    place.path.clone(),
                    place.proposal.line,
                ));
            }
            'q' => break,
            _ => {}
        }
    }
    Some(())
}

fn choose(question: &str, keys: &str) -> Option<char> {
    say(question);
    loop {
        match Term::stderr().read_key() {
            Ok(Key::Char(key)) if keys.contains(key) => return Some(key),
            // Ctrl-D.
            Ok(Key::Char('\u{4}')) => return Some('q'),
            Ok(_) => {}
            Err(_) => break,
        }
    }
    // Ctrl-C at a prompt reaches the rest of the program by way of another thread.
    let deadline = Instant::now() + Duration::from_secs(1);
    while CANCEL.signal().is_none() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(5));
    }
    None
}

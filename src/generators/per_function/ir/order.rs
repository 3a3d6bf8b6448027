//! FileCheck meets functions in the order of the output, which need not be that of the test.

use std::collections::VecDeque;

/// One block of checks.
pub struct Wish {
    /// The site of its function. Without one, it goes wherever the order allows.
    pub site: Option<usize>,
    /// The RUN lines that read it, each with the place of the function in its output.
    pub places: Vec<(usize, usize)>,
}

/// For each site, the blocks to write there. A block waits for those that precede it in an output.
pub fn arrange(wishes: &[Wish], sites: usize, runs: usize) -> Vec<Vec<usize>> {
    let mut queues = vec![Vec::new(); runs];
    for (block, wish) in wishes.iter().enumerate() {
        wish.places.iter().for_each(|&(run, place)| queues[run].push((place, block)));
    }
    let in_order = |mut queue: Vec<(usize, usize)>| {
        queue.sort_unstable();
        queue.into_iter().map(|(_, block)| block).collect::<VecDeque<_>>()
    };
    let mut queues: Vec<_> = queues.into_iter().map(in_order).collect();
    let mut arranged = vec![Vec::new(); sites];
    for (site, blocks) in arranged.iter_mut().enumerate() {
        loop {
            let is_due = |block: &usize| {
                let Wish { site: own, places } = &wishes[*block];
                own.is_none_or(|own| own <= site)
                    && places.iter().all(|(run, _)| queues[*run].front() == Some(block))
            };
            let heads = queues.iter().filter_map(|queue| queue.front().copied());
            let Some(block) = heads.filter(is_due).min() else { break };
            wishes[block].places.iter().for_each(|(run, _)| _ = queues[*run].pop_front());
            blocks.push(block);
        }
    }
    // RUN lines that share prefixes but not an order leave some, and FileCheck will say so.
    let mut left: Vec<usize> = queues.into_iter().flatten().collect();
    left.sort_unstable();
    left.dedup();
    if let Some(last) = arranged.last_mut() {
        last.append(&mut left);
    }
    arranged
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_waits_only_for_its_own_run_lines() {
        let wish = |site, run, place| Wish { site, places: vec![(run, place)] };
        let wishes = [
            wish(Some(0), 0, 9),
            wish(Some(0), 1, 1),
            wish(Some(1), 0, 5),
            wish(Some(1), 1, 3),
            wish(None, 1, 2),
        ];
        assert_eq!(arrange(&wishes, 2, 2), [vec![1, 4], vec![2, 0, 3]]);
    }
}

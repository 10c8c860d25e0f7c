//! The `host-memory` limit, which all calls and caches share.
//!
//! Caches give way first, and then a call waits for room. It cannot know beforehand how much it
//! needs, so several can end up waiting, each with a part. The newest of them then gives way: it is
//! stopped and run again once all that it asked for is free. A tool changes nothing until it has
//! ended, so that is safe, and the oldest call always gets through.

use crate::failure::Failure;
use crate::limits::Limit;
use filecell_util::lock;
use filecell_util::lru::Caches;
use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use tokio::sync::Notify;

/// A call that holds no more than this is small. Large calls leave the small ones some room.
const MAX_SMALL_BYTES: usize = 16 << 20;

pub(crate) struct HostMemory {
    pub caches: Caches,
    calls: Mutex<Calls>,
    changed: Notify,
}

struct Calls {
    limit: usize,
    /// By the order of their arrival.
    holders: BTreeMap<u64, Holder>,
    next_ticket: u64,
}

#[derive(Default)]
struct Holder {
    used: usize,
    /// Set aside for a call that runs again.
    reserved: usize,
    /// The total that it is waiting for.
    wanted: Option<usize>,
    /// The total that it wanted when it had to give way.
    gave_way_for: Option<usize>,
}

impl Holder {
    fn held(&self) -> usize {
        self.used.max(self.reserved)
    }
}

impl Calls {
    fn is_large(&self, bytes: usize) -> bool {
        bytes > MAX_SMALL_BYTES.min(self.limit / 16)
    }

    fn held(&self) -> usize {
        self.holders.values().map(Holder::held).sum()
    }

    fn holder(&mut self, ticket: u64) -> &mut Holder {
        self.holders.entry(ticket).or_default()
    }

    fn may_have(&self, ticket: u64, total: usize) -> bool {
        let own = self.holders.get(&ticket).map_or(0, Holder::held);
        if total <= own {
            return true;
        }
        let others = || self.holders.iter().filter(|(other, _)| **other != ticket);
        let mut ceiling = self.limit;
        if self.is_large(total) {
            // Those that are under way may go on, but no new one overtakes a call that waits.
            let waits_ahead = |(other, it): (&u64, &Holder)| *other < ticket && it.wanted.is_some();
            if !self.is_large(own) && others().any(waits_ahead) {
                return false;
            }
            if others().any(|(_, other)| self.is_large(other.held())) {
                ceiling -= self.limit / 8;
            }
        }
        self.held() - own + total <= ceiling
    }

    /// The call that must give way, if waiting will free nothing.
    fn in_the_way(&self) -> Option<u64> {
        let will_end = |(ticket, holder): (&u64, &Holder)| match holder.wanted {
            Some(total) => self.may_have(*ticket, total),
            None => self.is_large(holder.held()),
        };
        if self.holders.iter().any(will_end) {
            return None;
        }
        let waiting = self.holders.iter().filter(|(_, it)| it.wanted.is_some());
        let newest = waiting.skip(1).filter(|(_, it)| it.held() > 0).last();
        newest.map(|(ticket, _)| *ticket)
    }
}

impl HostMemory {
    pub fn new(limit: usize) -> Arc<Self> {
        let calls = Calls {
            limit,
            holders: BTreeMap::new(),
            next_ticket: 0,
        };
        Arc::new(Self {
            caches: Caches::new(),
            calls: calls.into(),
            changed: Notify::new(),
        })
    }

    /// Opens a call's account, with nothing in it.
    pub fn account(self: &Arc<Self>) -> Arc<Account> {
        self.open(true)
    }

    /// An account for work that can be left undone. It fails where a call would wait, so it is never
    /// in a call's way for long.
    pub fn spare_account(self: &Arc<Self>) -> Arc<Account> {
        self.open(false)
    }

    fn open(self: &Arc<Self>, may_wait: bool) -> Arc<Account> {
        let mut calls = lock(&self.calls);
        calls.next_ticket += 1;
        Arc::new(Account {
            memory: self.clone(),
            ticket: calls.next_ticket,
            may_wait,
        })
    }

    /// Then shrinks the caches to what is left, and has the waiting calls look again.
    fn update<T>(&self, change: impl FnOnce(&mut Calls) -> T) -> T {
        let mut calls = lock(&self.calls);
        let result = change(&mut calls);
        let left = calls.limit.saturating_sub(calls.held());
        drop(calls);
        self.caches.shrink_to(left);
        self.changed.notify_waiters();
        result
    }
}

/// What the instances of one call hold.
pub struct Account {
    memory: Arc<HostMemory>,
    ticket: u64,
    may_wait: bool,
}

impl Account {
    /// See [`HostMemory::spare_account`].
    pub fn spare(&self) -> Arc<Self> {
        self.memory.spare_account()
    }

    /// Memory that is taken already, to be given back when the result is dropped.
    pub fn holding(self: &Arc<Self>, bytes: usize) -> Held {
        Held(self.clone(), bytes)
    }

    /// Takes more if there is room now.
    pub fn try_take(&self, bytes: usize) -> bool {
        self.memory.update(|calls| {
            let total = calls.holder(self.ticket).used + bytes;
            let fits = calls.may_have(self.ticket, total);
            if fits {
                calls.holder(self.ticket).used = total;
            }
            fits
        })
    }

    /// Waits for more. It fails if that could never fit, or if this call must give way.
    pub async fn take(&self, bytes: usize) -> Result<(), Failure> {
        if !self.may_wait {
            return self.try_take(bytes).then_some(()).ok_or(Failure::Exhausted);
        }
        let total = lock(&self.memory.calls).holder(self.ticket).used + bytes;
        self.wait_for(total, |holder| holder.used += bytes).await
    }

    /// Counts memory that is in use already.
    pub fn count(&self, bytes: usize) {
        self.memory
            .update(|calls| calls.holder(self.ticket).used += bytes);
    }

    pub fn give_back(&self, bytes: usize) {
        self.memory
            .update(|calls| calls.holder(self.ticket).used -= bytes);
    }

    /// Call it after each run. If the run had to give way, it waits for room and gives true, and the
    /// run's outcome means nothing.
    pub async fn wait_to_run_again(&self) -> Result<bool, Failure> {
        let wanted = self.memory.update(|calls| {
            let holder = calls.holder(self.ticket);
            holder.reserved = 0;
            holder.gave_way_for.take()
        });
        if let Some(total) = wanted {
            self.wait_for(total, |holder| holder.reserved = total)
                .await?;
        }
        Ok(wanted.is_some())
    }

    async fn wait_for(&self, total: usize, grant: impl Fn(&mut Holder)) -> Result<(), Failure> {
        let _waiting = Waiting::new(self, total);
        loop {
            let mut changed = pin!(self.memory.changed.notified());
            changed.as_mut().enable();
            if let Some(outcome) = self.try_grant(total, &grant) {
                return outcome;
            }
            changed.await;
        }
    }

    /// `None` if it must go on waiting.
    fn try_grant(&self, total: usize, grant: impl Fn(&mut Holder)) -> Option<Result<(), Failure>> {
        let mut calls = lock(&self.memory.calls);
        if total > calls.limit {
            return Some(Err(Failure::Limit {
                limit: Limit::HostMemory,
                value: calls.limit as u64,
                detail: String::new(),
            }));
        }
        if calls.may_have(self.ticket, total) {
            grant(calls.holder(self.ticket));
            return Some(Ok(()));
        }
        if calls.in_the_way() != Some(self.ticket) {
            return None;
        }
        calls.holder(self.ticket).gave_way_for = Some(total);
        Some(Err(Failure::Exhausted))
    }
}

impl Drop for Account {
    fn drop(&mut self) {
        self.memory
            .update(|calls| calls.holders.remove(&self.ticket));
    }
}

pub struct Held(Arc<Account>, usize);

impl Drop for Held {
    fn drop(&mut self) {
        self.0.give_back(self.1);
    }
}

/// Marks a call as waiting until it is dropped, which it also is if the call is cancelled.
struct Waiting<'a>(&'a Account);

impl<'a> Waiting<'a> {
    fn new(account: &'a Account, total: usize) -> Self {
        let mark = |calls: &mut Calls| calls.holder(account.ticket).wanted = Some(total);
        account.memory.update(mark);
        Self(account)
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        let Account { memory, ticket, .. } = self.0;
        memory.update(|calls| calls.holder(*ticket).wanted = None);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use filecell_util::lru::Lru;
    use std::time::Duration;

    const LIMIT: usize = 1000;

    /// Grows step by step, as an instance does, and runs again if it must give way.
    async fn call(memory: Arc<HostMemory>, steps: Vec<usize>) -> usize {
        let (account, mut runs) = (memory.account(), 0);
        loop {
            let mut taken = 0;
            for step in &steps {
                if !account.try_take(*step) && account.take(*step).await.is_err() {
                    break;
                }
                taken += step;
                assert!(lock(&memory.calls).held() <= LIMIT);
                tokio::task::yield_now().await;
            }
            account.give_back(taken);
            runs += 1;
            if !account.wait_to_run_again().await.unwrap() {
                assert_eq!(taken, steps.iter().sum::<usize>());
                return runs;
            }
        }
    }

    #[tokio::test]
    async fn calls_that_each_hold_a_part_all_end_within_the_limit() {
        let mut gave_way = 0;
        for seed in 0..200 {
            let (memory, mut rng) = (HostMemory::new(LIMIT), fastrand::Rng::with_seed(seed));
            let mut calls = tokio::task::JoinSet::new();
            for _ in 0..rng.usize(2..20) {
                let largest = [10, 60, LIMIT / 4][rng.usize(..3)];
                let steps = Vec::from_iter((0..4).map(|_| rng.usize(1..=largest)));
                calls.spawn(call(memory.clone(), steps));
            }
            let ended = tokio::time::timeout(Duration::from_secs(60), calls.join_all()).await;
            let runs = ended.unwrap_or_else(|_| panic!("seed {seed} deadlocks"));
            gave_way += runs.iter().filter(|runs| **runs > 1).count();
            assert!(lock(&memory.calls).holders.is_empty());
        }
        assert!(gave_way > 0);
    }

    #[tokio::test]
    async fn caches_give_way_first_and_what_cannot_fit_is_refused() {
        let (memory, cache) = (HostMemory::new(LIMIT), Lru::new(10, LIMIT));
        memory.caches.add(&cache);
        for key in 0..3 {
            cache.put(key, (), 300);
        }
        let account = memory.account();
        assert!(account.try_take(300));
        assert_eq!(
            [0, 1, 2].map(|key| cache.get(&key).is_some()),
            [false, true, true]
        );
        let refused = account.take(LIMIT).await.unwrap_err();
        assert!(refused.cause().contains("host-memory"));
    }
}

//! The analyses of the function that a thread is working on, each computed when first asked for.
//!
//! They are handed out in an `Rc`, so a pass can hold one while it changes the body and asks for others.

use std::rc::Rc;

use ir_core::Body;
use ir_core::analysis::{Cfg, Dominators, Loops, Positions, Users};

use super::Changed;

#[derive(Default)]
pub(crate) struct Analyses {
    cfg: Option<Rc<Cfg>>,
    dominators: Option<Rc<Dominators>>,
    loops: Option<Rc<Loops>>,
    users: Rebuilt<Users>,
    positions: Rebuilt<Positions>,
}

impl Analyses {
    pub fn cfg(&mut self, body: &Body) -> Rc<Cfg> {
        self.cfg.get_or_insert_with(|| Rc::new(Cfg::new(body))).clone()
    }

    pub fn dominators(&mut self, body: &Body) -> Rc<Dominators> {
        let cfg: Rc<Cfg> = self.cfg(body);
        self.dominators.get_or_insert_with(|| Rc::new(Dominators::new(&cfg))).clone()
    }

    pub fn loops(&mut self, body: &Body) -> Rc<Loops> {
        let (cfg, dominators): (Rc<Cfg>, Rc<Dominators>) = (self.cfg(body), self.dominators(body));
        self.loops.get_or_insert_with(|| Rc::new(Loops::new(&cfg, &dominators))).clone()
    }

    pub fn users(&mut self, body: &Body) -> Rc<Users> {
        self.users.get(|users| users.rebuild(body))
    }

    pub fn positions(&mut self, body: &Body) -> Rc<Positions> {
        self.positions.get(|positions| positions.rebuild(body))
    }

    pub fn invalidate(&mut self, changed: Changed) {
        if changed >= Changed::Instructions {
            self.users.is_fresh = false;
            self.positions.is_fresh = false;
        }
        if changed == Changed::ControlFlow {
            (self.cfg, self.dominators, self.loops) = (None, None, None);
        }
    }
}

/// An analysis that keeps its memory when it goes stale.
#[derive(Default)]
struct Rebuilt<T> {
    value: Rc<T>,
    is_fresh: bool,
}

impl<T: Clone> Rebuilt<T> {
    fn get(&mut self, rebuild: impl FnOnce(&mut T)) -> Rc<T> {
        if !std::mem::replace(&mut self.is_fresh, true) {
            rebuild(Rc::make_mut(&mut self.value));
        }
        self.value.clone()
    }
}

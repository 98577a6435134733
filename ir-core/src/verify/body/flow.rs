//! Control flow and the values that follow it: terminators, phis, and that each definition dominates its uses.

use cranelift_entity::EntityRef;

use super::{BodyChecker, Site};
use crate::verify::checker::Check;
use crate::{Block, Diagnostic, HashMap, Inst, Op, Type, Value};

impl BodyChecker<'_, '_> {
    /// Checks that `definition` is available as operand number `index` of `user`, which is in `block`.
    #[inline]
    pub(super) fn use_of(&mut self, definition: Inst, block: Block, user: Inst, index: usize) -> Check {
        let places = &self.scratch.places;
        let (home, position) = places.get(definition.index()).copied().unwrap_or_default();
        let Some(home) = home.expand() else {
            fail!("an operand is the result of an instruction that has been removed")
        };
        let data = &self.body[definition];
        ensure!(data.ty != Type::VOID, "an operand is an instruction that has no result");
        let is_evident: bool = if home == block {
            position < places[user.index()].1 && !matches!(self.body[user].op, Op::Phi)
        } else {
            home == self.body.entry() && !data.op.is_terminator()
        };
        if is_evident { Ok(()) } else { self.distant_use(definition, home, block, user, index) }
    }

    fn distant_use(&mut self, definition: Inst, home: Block, block: Block, user: Inst, index: usize) -> Check {
        // A phi uses its operand at the end of the block that it comes from.
        let edge_source: Option<Block> =
            self.body.targets(user).get(index).copied().filter(|_| matches!(self.body[user].op, Op::Phi));
        let place: Block = edge_source.unwrap_or(block);
        let is_available: bool = match (self.body[definition].op, self.body.targets(definition)) {
            (Op::Invoke(_), &[normal, _]) => {
                (edge_source == Some(home) && block == normal)
                    || (self.owns_normal_target(definition, home, normal) && self.dominators().dominates(normal, place))
            }
            _ if place == home => edge_source.is_some(),
            _ => self.dominators().dominates(home, place),
        };
        if is_available || !self.cfg().is_reachable(place) {
            return Ok(());
        }
        let name: String = self.show_value(definition);
        ensure!(
            definition != user || edge_source.is_some(),
            "{name} is used in its own definition, which only a phi may do"
        );
        let note: String = match self.body[definition].op {
            Op::Invoke(_) => "the result of an `invoke` exists only along the edge to its normal target".into(),
            _ if place == home => "move the definition above the use".into(),
            _ => format!(
                "{} can be reached without passing {}; merge the paths with a phi",
                self.show_block(place),
                self.show_block(home)
            ),
        };
        let error = Diagnostic::error(format!("the definition of {name} does not dominate this use"));
        Err(Box::new(
            error.with_label(self.body.notes(definition).offset, format!("{name} is defined here")).with_note(note),
        ))
    }

    /// Whether every path into `normal`, the normal target of `invoke` in `home`, has taken that edge.
    fn owns_normal_target(&mut self, invoke: Inst, home: Block, normal: Block) -> bool {
        if let Some(&known) = self.owns_normal_target.get(&invoke) {
            return known;
        }
        let others = self.cfg().predecessors(normal).iter().filter(|&&source| source != home);
        let owns: bool = others.into_iter().all(|&source| self.dominators().dominates(normal, source));
        self.owns_normal_target.insert(invoke, owns);
        owns
    }

    pub(super) fn phi(&mut self, site: &Site<'_>) -> Check {
        if site.operands.len() != site.targets.len() {
            return site.malformed();
        }
        ensure!(!matches!(site.result, Type::TOKEN | Type::VOID), "a phi can't have type {}", self.show(site.result));
        site.types.iter().try_for_each(|&ty| self.expect_type("an incoming value", ty, site.result))?;
        let predecessors: &[Block] = self.cfg().predecessors(site.block);
        let mut edges: Vec<(u32, Option<Value>)> = std::mem::take(&mut self.scratch.edges);
        edges.resize(edges.len().max(self.body.block_count()), (0, None));
        predecessors.iter().for_each(|source| edges[source.index()].0 += 1);
        let outcome: Check = self.match_edges(site, predecessors, &mut edges);
        predecessors.iter().for_each(|source| edges[source.index()] = (0, None));
        self.scratch.edges = edges;
        outcome
    }

    fn match_edges(&self, site: &Site<'_>, predecessors: &[Block], edges: &mut [(u32, Option<Value>)]) -> Check {
        for (&value, &source) in site.operands.iter().zip(site.targets) {
            let (left, given) = &mut edges[source.index()];
            if *left == 0 {
                let (from, to): (String, String) = (self.show_block(source), self.show_block(site.block));
                let message: String = match given {
                    Some(_) => format!("this phi has more values for {from} than there are edges from it"),
                    None => format!("this phi has a value for {from}, which is not a predecessor of {to}"),
                };
                return self.fail_beside(message, self.body.terminator(source), &format!("{from} ends here"));
            }
            ensure!(
                *given.get_or_insert(value) == value,
                "this phi has different values for {}",
                self.show_block(source)
            );
            *left -= 1;
        }
        let Some(&lacking) = predecessors.iter().find(|source| edges[source.index()].0 > 0) else { return Ok(()) };
        let from: String = self.show_block(lacking);
        let message: String = match edges[lacking.index()].1 {
            Some(_) => format!("this phi needs one value for each of the edges from {from}"),
            None => format!("this phi has no value for the predecessor {from}"),
        };
        self.fail_beside(message, self.body.terminator(lacking), &format!("{from} branches here"))
    }

    #[inline]
    pub(super) fn terminator(&mut self, site: &Site<'_>) -> Check {
        self.expect_type("a terminator", site.result, Type::VOID)?;
        match (site.op, site.types, site.targets) {
            (Op::Br, [], [_]) | (Op::Unreachable, [], []) => Ok(()),
            (Op::Br, &[condition], [_, _]) => self.expect_type("the condition", condition, Type::I1),
            (Op::Ret, [] | [_], []) => self.returned(site.types.first().copied().unwrap_or(Type::VOID)),
            (Op::IndirectBr, &[address], _) => self.expect_pointer("the address", address),
            (Op::Switch, &[_, ..], targets) if targets.len() == site.types.len() => self.switch(site),
            _ => site.malformed(),
        }
    }

    fn returned(&self, found: Type) -> Check {
        let header = &self.module[self.function];
        let wanted: Type = self.context.function_parts(header.value_type).result;
        if found == wanted {
            return Ok(());
        }
        let error = Diagnostic::error(format!(
            "this returns {}, but the function returns {}",
            self.show(found),
            self.show(wanted)
        ));
        Err(Box::new(error.with_label(header.offset, "the result type is declared here")))
    }

    fn switch(&self, site: &Site<'_>) -> Check {
        let ty: Type = site.types[0];
        ensure!(ty.is_int(), "`switch` works on integers, not on {}", self.show(ty));
        let mut cases: HashMap<Value, Block> = HashMap::with_capacity_and_hasher(site.types.len(), Default::default());
        for ((&case, &case_type), &target) in site.operands.iter().zip(site.types).zip(site.targets).skip(1) {
            self.expect_type("a case", case_type, ty)?;
            ensure!(case.as_constant().is_some_and(|case| self.is_plain_int(case)), "a case must be a plain integer");
            if let Some(earlier) = cases.insert(case, target) {
                fail!("the case {} is listed twice, first for {}", self.show_value(case), self.show_block(earlier));
            }
        }
        Ok(())
    }
}

//! Reads the binary form, trusting none of it.
//!
//! Every number is checked before it is used as an index or a size, and types and constants are limited in depth and in
//! the size of their text. So any bytes give an error or a well-formed module; the verifier says whether that is valid.

mod code;
mod globals;
mod nodes;
mod tables;

use ir_core::{Body, Diagnostic, EntityRef, Global, Module, parallel};

use super::envelope;
use super::wire::{Cursor, Damage, Decoded};
use code::{BodyReader, Lists};
use tables::Tables;

/// A binary module whose bodies are read only when they are asked for.
pub struct File<'a> {
    module: Module,
    tables: Tables,
    groups: Vec<Group<'a>>,
    /// For each global that has a body, its group and its place there.
    index: Vec<Option<(usize, usize)>>,
}

/// The bytes of some bodies, and of the lists that they share.
struct Group<'a> {
    lists: &'a [u8],
    bodies: Vec<(Global, &'a [u8])>,
}

impl<'a> File<'a> {
    /// Checks the file, and reads everything but the bodies.
    pub fn open(bytes: &'a [u8]) -> Result<Self, Diagnostic> {
        Self::from_payload(Cursor(envelope::payload(bytes)?)).map_err(malformed)
    }

    /// The module so far, in which every function is a declaration.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// Reads the body of one function, if it has one.
    pub fn body(&self, function: Global) -> Result<Option<Body>, Diagnostic> {
        let read = |(group, place): (usize, usize)| -> Decoded<Body> {
            let Group { lists, ref bodies } = self.groups[group];
            let lists: Lists = self.tables.lists(&self.module.context, Cursor(lists))?;
            BodyReader::new(&self.module, &lists).body(function, Cursor(bodies[place].1))
        };
        self.index.get(function.index()).copied().flatten().map(read).transpose().map_err(malformed)
    }

    /// Reads every body, in parallel.
    pub fn into_module(self) -> Result<Module, Diagnostic> {
        const BYTES_PER_INSTRUCTION: usize = 4;
        let Self { mut module, tables, groups, .. } = self;
        let weight =
            |group: &&Group<'_>| group.bodies.iter().map(|(_, code)| code.len()).sum::<usize>() / BYTES_PER_INSTRUCTION;
        let read = |(): &mut (), group: &Group<'_>| -> Decoded<Vec<Body>> {
            let lists: Lists = tables.lists(&module.context, Cursor(group.lists))?;
            let mut reader = BodyReader::new(&module, &lists);
            group.bodies.iter().map(|&(function, code)| reader.body(function, Cursor(code))).collect()
        };
        for (bodies, group) in parallel::map(&groups, weight, || (), read).into_iter().zip(&groups) {
            for (body, &(function, _)) in bodies.map_err(malformed)?.into_iter().zip(&group.bodies) {
                module.set_body(function, body);
            }
        }
        Ok(module)
    }

    fn from_payload(mut cursor: Cursor<'a>) -> Decoded<Self> {
        let mut module = Module::new();
        let tables: Tables = Tables::read(&module.context, &mut cursor)?;
        tables.properties(&mut module, &mut cursor)?;
        tables.globals(&mut module, &mut cursor)?;
        let mut file = Self { index: vec![None; module.global_count()], module, tables, groups: Vec::new() };
        file.read_index(cursor)?;
        Ok(file)
    }

    /// Reads the index of functions, and cuts the rest of the file up as it says.
    fn read_index(&mut self, mut cursor: Cursor<'a>) -> Decoded {
        let body = |cursor: &mut Cursor<'_>| Ok((self.tables.global(cursor.number()?)?, cursor.small()?));
        let lengths: Vec<(usize, Vec<(Global, usize)>)> =
            cursor.list(|cursor| Ok((cursor.small()?, cursor.list(body)?)))?;
        for (lists, bodies) in lengths {
            let mut group = Group { lists: cursor.take(lists)?, bodies: Vec::with_capacity(bodies.len()) };
            for (function, length) in bodies {
                let earlier = self.index[function.index()].replace((self.groups.len(), group.bodies.len()));
                if earlier.is_some() || self.module[function].as_function().is_none() {
                    return Err(Damage(&"a body belongs to no function, or to one that has another"));
                }
                group.bodies.push((function, cursor.take(length)?));
            }
            self.groups.push(group);
        }
        cursor.finish()
    }
}

fn malformed(Damage(reason): Damage) -> Diagnostic {
    Diagnostic::error(format!("the binary module is malformed: {reason}"))
        .with_note("its checksum matches, so the fault is in the program that wrote it")
}

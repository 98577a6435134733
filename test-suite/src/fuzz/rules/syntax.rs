//! Reads the functions that the evaluator can run: arithmetic and branches, without memory. Anything else is `None`.

use std::collections::HashMap;

use crate::fuzz::types::{I1, I32, Type};

/// The widest integer that the evaluator holds.
const MAX_BITS: u32 = 128;
/// The flags that the evaluator knows.
pub const FLAGS: [&str; 11] =
    ["nuw", "nsw", "exact", "disjoint", "nneg", "samesign", "nnan", "ninf", "nsz", "inbounds", "nusw"];
/// Words that promise nothing about a value.
const IDLE_WORDS: [&str; 6] = ["define", "dso_local", "tail", "zeroext", "signext", "readnone"];

#[derive(PartialEq)]
pub struct Function<'a> {
    pub params: Vec<Param<'a>>,
    pub blocks: Vec<Block<'a>>,
}

#[derive(PartialEq)]
pub struct Param<'a> {
    pub name: &'a str,
    pub ty: Type,
    pub may_be_poison: bool,
}

#[derive(PartialEq)]
pub struct Block<'a> {
    /// Without the `%`.
    pub name: &'a str,
    pub insts: Vec<Inst<'a>>,
}

#[derive(Default, PartialEq)]
pub struct Inst<'a> {
    pub name: &'a str,
    /// The opcode, or the name of an intrinsic from after `llvm.` to before its types.
    pub operation: &'a str,
    pub predicate: &'a str,
    pub flags: Vec<&'a str>,
    /// The type that is written besides those of the operands: of a cast's or a call's result, or of a step.
    pub ty: Type,
    pub operands: Vec<(Type, Operand<'a>)>,
    pub labels: Vec<&'a str>,
}

#[derive(Clone, PartialEq)]
pub enum Operand<'a> {
    Named(&'a str),
    /// Each scalar of a constant.
    Constant(Vec<Scalar>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scalar {
    Bits(u128),
    Poison,
    Undef,
}

/// The text of each function that a module defines.
pub fn definitions(module: &str) -> impl Iterator<Item = &str> {
    module.split_inclusive("\n}\n").filter_map(|part| {
        let start: usize = part.find("\ndefine ").map(|at| at + 1).or(part.starts_with("define ").then_some(0))?;
        Some(&part[start..])
    })
}

/// Words and single marks of punctuation, without comments.
pub fn tokens(text: &str) -> Vec<&str> {
    let is_mark = |character: char| ",()[]{}<>=:".contains(character);
    let words = text.lines().flat_map(|line| line.split(';').next().unwrap_or_default().split_ascii_whitespace());
    let pieces = words.flat_map(|word| word.split_inclusive(is_mark));
    let split = pieces.flat_map(|piece| <[&str; 2]>::from(piece.split_at(piece.find(is_mark).unwrap_or(0))));
    split.filter(|token| !token.is_empty()).collect()
}

/// The scalar types in a type, in order.
pub fn scalars(ty: &Type) -> Vec<Type> {
    match ty {
        Type::Vector(length, element) => vec![Type::clone(element); *length as usize],
        Type::Array(..) | Type::Struct(_) => ty.members().iter().flat_map(scalars).collect(),
        _ => vec![ty.clone()],
    }
}

impl<'a> Function<'a> {
    pub fn read(text: &'a str) -> Option<Self> {
        let mut tokens: Vec<&str> = tokens(text);
        tokens.retain(|token| !IDLE_WORDS.contains(token) && !token.starts_with('#'));
        Reader { rest: &tokens }.function()
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst<'a>> {
        self.blocks.iter().flat_map(|block| &block.insts)
    }

    /// Each scalar of each constant operand, with its type.
    pub fn constants(&self) -> impl Iterator<Item = (Type, Scalar)> {
        self.insts().flat_map(|inst| &inst.operands).flat_map(|(ty, operand)| match operand {
            Operand::Constant(values) => scalars(ty).into_iter().zip(values.iter().copied()).collect(),
            Operand::Named(_) => Vec::new(),
        })
    }

    /// Whether every instruction has at most one user, and all of them run.
    pub fn is_tree(&self) -> bool {
        let mut uses: HashMap<&str, u32> = self.insts().map(|inst| (inst.name, 0)).collect();
        for (_, operand) in self.insts().flat_map(|inst| &inst.operands) {
            if let Operand::Named(name) = operand {
                uses.entry(name).and_modify(|count| *count += 1);
            }
        }
        self.blocks.len() == 1 && uses.values().all(|&count| count <= 1)
    }
}

struct Reader<'a, 'tokens> {
    rest: &'tokens [&'a str],
}

impl<'a> Reader<'a, '_> {
    fn next(&mut self) -> Option<&'a str> {
        self.rest.split_off_first().copied()
    }

    fn take(&mut self, token: &str) -> bool {
        self.rest.first() == Some(&token) && self.next().is_some()
    }

    fn expect(&mut self, token: &str) -> Option<()> {
        self.take(token).then_some(())
    }

    /// Items with commas between them, and then `end`.
    fn list<T>(&mut self, end: &str, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items: Vec<T> = Vec::new();
        while !self.take(end) {
            items.push(item(self)?);
            self.take(",");
        }
        Some(items)
    }

    fn function(&mut self) -> Option<Function<'a>> {
        self.ty().and(self.next()).and(self.expect("("))?;
        let params: Vec<Param> = self.list(")", Self::param)?;
        self.expect("{")?;
        let mut blocks: Vec<Block> = Vec::new();
        while !self.take("}") {
            match *self.rest {
                [name, ":", ..] => {
                    self.rest = &self.rest[2..];
                    blocks.push(Block { name, insts: Vec::new() });
                }
                _ if blocks.is_empty() => blocks.push(Block { name: "0", insts: Vec::new() }),
                _ => blocks.last_mut()?.insts.push(self.inst()?),
            }
        }
        Some(Function { params, blocks })
    }

    fn param(&mut self) -> Option<Param<'a>> {
        let (ty, may_be_poison): (Type, bool) = (self.ty()?, !self.take("noundef"));
        if self.take("captures") {
            self.list(")", Self::next)?;
        }
        Some(Param { name: self.next().filter(|name| name.starts_with('%'))?, ty, may_be_poison })
    }

    fn ty(&mut self) -> Option<Type> {
        let sequence = |reader: &mut Self, end: &str| {
            let parts = (reader.next()?.parse().ok()?, reader.expect("x").and(reader.ty())?.into());
            reader.expect(end).map(|()| parts)
        };
        Some(match self.next()? {
            "float" => Type::Float(32),
            "double" => Type::Float(64),
            "ptr" => Type::Ptr,
            "void" => Type::Void,
            "<" => sequence(self, ">").map(|(length, element)| Type::Vector(length, element))?,
            "[" => sequence(self, "]").map(|(length, element)| Type::Array(length, element))?,
            "{" => Type::Struct(self.list("}", Self::ty)?.into()),
            word => Type::Int(word.strip_prefix('i')?.parse().ok().filter(|&bits| bits <= MAX_BITS)?),
        })
    }

    fn typed(&mut self) -> Option<(Type, Operand<'a>)> {
        let ty: Type = self.ty()?;
        self.operand(ty)
    }

    fn operand(&mut self, ty: Type) -> Option<(Type, Operand<'a>)> {
        let is_named: bool = self.rest.first()?.starts_with('%');
        let operand: Operand =
            if is_named { Operand::Named(self.next()?) } else { Operand::Constant(self.constant(&ty)?) };
        Some((ty, operand))
    }

    fn typed_constant(&mut self) -> Option<Vec<Scalar>> {
        let ty: Type = self.ty()?;
        self.constant(&ty)
    }

    fn constant(&mut self, ty: &Type) -> Option<Vec<Scalar>> {
        let every: Scalar = match (self.next()?, ty) {
            ("<", _) => return Some(self.list(">", Self::typed_constant)?.concat()),
            ("[", _) => return Some(self.list("]", Self::typed_constant)?.concat()),
            ("{", _) => return Some(self.list("}", Self::typed_constant)?.concat()),
            ("splat", _) => self.expect("(").and(self.list(")", Self::typed_constant))?[0][0],
            ("inttoptr", _) => (self.expect("(").and(self.typed_constant())?[0], self.list(")", Self::next)?).0,
            ("poison", _) => Scalar::Poison,
            ("undef", _) => Scalar::Undef,
            ("false" | "null" | "zeroinitializer", _) => Scalar::Bits(0),
            ("true", _) => Scalar::Bits(1),
            (word, &Type::Int(bits)) => Scalar::Bits(word.parse::<i128>().ok()?.cast_unsigned() & mask(bits)),
            (word, &Type::Float(bits)) => Scalar::Bits(float_bits(read_float(word)?, bits)),
            _ => return None,
        };
        Some(vec![every; scalars(ty).len()])
    }

    fn label(&mut self) -> Option<&'a str> {
        self.take("label");
        self.next()?.strip_prefix('%')
    }

    fn inst(&mut self) -> Option<Inst<'a>> {
        let mut inst = Inst::default();
        if let [name, "=", ..] = *self.rest {
            (inst.name, self.rest) = (name, &self.rest[2..]);
        }
        inst.operation = self.next()?;
        while FLAGS.contains(self.rest.first()?) {
            inst.flags.extend(self.next());
        }
        match inst.operation {
            "unreachable" => {}
            "call" => self.call(&mut inst)?,
            "phi" => self.phi(&mut inst)?,
            "br" | "switch" => self.branch(&mut inst)?,
            _ => self.plain_operands(&mut inst)?,
        }
        Some(inst)
    }

    fn plain_operands(&mut self, inst: &mut Inst<'a>) -> Option<()> {
        match inst.operation {
            "icmp" | "fcmp" => inst.predicate = self.next()?,
            "getelementptr" => inst.ty = (self.ty()?, self.expect(",")?).0,
            _ => {}
        }
        inst.operands.push(self.typed()?);
        while self.take(",") {
            let operand: (Type, Operand) = match inst.operation {
                "insertvalue" | "extractvalue" if self.rest[0].parse::<u32>().is_ok() => self.operand(I32)?,
                "select" | "getelementptr" | "insertvalue" | "insertelement" | "extractelement" | "shufflevector" => {
                    self.typed()?
                }
                _ => self.operand(inst.operands[0].0.clone())?,
            };
            inst.operands.push(operand);
        }
        if self.take("to") {
            inst.ty = self.ty()?;
        }
        Some(())
    }

    /// A call of an intrinsic, or of a function that only stands for a further use of its arguments.
    fn call(&mut self, inst: &mut Inst<'a>) -> Option<()> {
        inst.ty = self.ty()?;
        if self.take("(") {
            self.list(")", Self::next)?;
        }
        let is_type = |word: &str| {
            word.starts_with(['i', 'f', 'v', 'p']) && word[1..].starts_with(|next: char| next.is_ascii_digit())
        };
        inst.operation = match self.next()?.strip_prefix("@llvm.") {
            Some(name) => {
                name.match_indices('.').find(|(at, _)| is_type(&name[at + 1..])).map_or(name, |(at, _)| &name[..at])
            }
            None => (inst.ty == Type::Void).then_some("use")?,
        };
        // The opcode of this name is another operation.
        if inst.operation == "trunc" {
            inst.operation = "ftrunc";
        }
        inst.operands = self.expect("(").and(self.list(")", Self::typed))?;
        Some(())
    }

    fn phi(&mut self, inst: &mut Inst<'a>) -> Option<()> {
        let ty: Type = self.ty()?;
        while self.take("[") {
            inst.operands.push(self.operand(ty.clone())?);
            inst.labels.push(self.expect(",").and(self.label())?);
            self.expect("]")?;
            self.take(",");
        }
        Some(())
    }

    /// Reads a `br` as the `switch` that it stands for.
    fn branch(&mut self, inst: &mut Inst<'a>) -> Option<()> {
        let truth = || (I1, Operand::Constant(vec![Scalar::Bits(1)]));
        let subject = if self.rest[0] == "label" { truth() } else { (self.typed()?, self.expect(",")?).0 };
        (inst.operation, inst.operands, inst.labels) = ("switch", vec![subject], vec![self.label()?]);
        if self.take(",") {
            inst.operands.push(truth());
            inst.labels.insert(0, self.label()?);
        } else if self.take("[") {
            for (case, label) in
                self.list("]", |reader| Some((reader.typed()?, reader.expect(",").and(reader.label())?)))?
            {
                inst.operands.push(case);
                inst.labels.push(label);
            }
        }
        Some(())
    }
}

fn read_float(word: &str) -> Option<f64> {
    match word.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(f64::from_bits),
        None => word.parse().ok(),
    }
}

/// The number whose low `bits` bits are set.
pub fn mask(bits: u32) -> u128 {
    u128::MAX >> (128 - bits)
}

/// The bits of `value` as a float of 32 or 64 bits.
pub fn float_bits(value: f64, bits: u32) -> u128 {
    if bits == 32 { (value as f32).to_bits().into() } else { value.to_bits().into() }
}

/// The value of a float of 32 or 64 bits.
pub fn float_value(pattern: u128, bits: u32) -> f64 {
    if bits == 32 { f32::from_bits(pattern as u32).into() } else { f64::from_bits(pattern as u64) }
}

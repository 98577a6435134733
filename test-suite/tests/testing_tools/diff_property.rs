//! On generated modules, `ir-diff` reports any single mutation and no renaming.
//!
//! A module is a function of a row of choices, and another row decides its names, numbers and order. So a mutation is a
//! change to one choice, and a renaming is a new second row.

use std::fmt::Write;

use test_suite::Folder;

const MODULES: u64 = 12;
const MUTATIONS: usize = 25;
const FUNCTIONS: usize = 3;
const BLOCKS: usize = 3;
const INSTRUCTIONS: usize = 4;
/// How many types, strings, attribute groups and metadata nodes there are of each.
const SHARED: usize = 2;

/// Makes the choices of one module.
struct Generator {
    random: fastrand::Rng,
    names: fastrand::Rng,
    /// The index of the choice that comes out differently.
    mutated: Option<usize>,
    choices: usize,
    /// Added to every number, and part of every name that means nothing.
    base: usize,
}

impl Generator {
    fn module(seed: u64, naming: u64, mutated: Option<usize>) -> (String, usize) {
        let (random, mut names) = (fastrand::Rng::with_seed(seed), fastrand::Rng::with_seed(naming));
        let mut generator = Generator { base: names.usize(..100), random, names, mutated, choices: 0 };
        let mut items: Vec<String> = (0..SHARED).map(|index| generator.shared(index)).collect();
        let types: String = (0..SHARED).map(|index| generator.struct_type(index)).collect();
        items.extend((0..FUNCTIONS).map(|index| generator.function(index)));
        items.push(generator.anchor());
        generator.names.shuffle(&mut items);
        (types + &items.concat(), generator.choices)
    }

    /// A number below `count`, which is at least 2.
    fn below(&mut self, count: usize) -> usize {
        self.choices += 1;
        (self.random.usize(..count) + usize::from(self.mutated == Some(self.choices - 1))) % count
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    fn any_shared(&mut self) -> usize {
        self.base + self.below(SHARED)
    }

    fn struct_type(&mut self, index: usize) -> String {
        format!("%t{} = type {{ {}, [{index} x i8] }}\n", self.base + index, self.pick(&["i8", "i16", "ptr"]))
    }

    fn shared(&mut self, index: usize) -> String {
        let number = self.base + index;
        let string = format!("@.str.{number} = private constant [1 x i8] c\"{}\"", self.pick(&["a", "b"]));
        let group = format!("attributes #{number} = {{ {} \"id\"=\"{index}\" }}", self.pick(&["cold", "nounwind"]));
        let node = format!("!{number} = distinct !{{!{}, i32 {}}}", self.any_shared(), self.below(2));
        format!("{string}\n{group}\n{node}\n")
    }

    /// Uses each shared item in a fixed place, so that no mutation is of something unused or amounts to a renaming.
    fn anchor(&mut self) -> String {
        let call = |n| format!("  call void @sink(ptr @.str.{n}, %t{n} poison) #{n}, !note !{n}\n");
        let calls: String = (self.base..self.base + SHARED).map(call).collect();
        format!("declare void @sink()\ndefine void @anchor() {{\n{calls}  ret void\n}}\n")
    }

    /// A local's name: a word, or the next number.
    fn local(&mut self, next: &mut usize) -> String {
        *next += 1;
        if self.names.bool() { format!("v{}.{next}", self.names.u8(..)) } else { next.to_string() }
    }

    fn function(&mut self, index: usize) -> String {
        let mut next = self.base;
        let mut values: Vec<String> = (0..2).map(|_| format!("%{}", self.local(&mut next))).collect();
        let linkage = self.pick(&["", "internal", "weak"]);
        let mut text =
            format!("define {linkage} i32 @f{index}(i32 {}, i32 {}) #{} {{\n", values[0], values[1], self.any_shared());
        let names: Vec<Vec<String>> =
            (0..BLOCKS).map(|_| (0..=INSTRUCTIONS).map(|_| self.local(&mut next)).collect()).collect();
        let labels: Vec<&String> = names.iter().map(|block| &block[0]).collect();
        for (position, block) in names.iter().enumerate() {
            writeln!(text, "{}:", block[0]).unwrap();
            // Only the entry block's values dominate the other blocks.
            values.truncate(2 + INSTRUCTIONS);
            for name in &block[1..] {
                writeln!(text, "  %{name} = {}", self.instruction(&values)).unwrap();
                values.push(format!("%{name}"));
            }
            let value = self.pick(&values);
            if position + 1 == BLOCKS {
                writeln!(text, "  ret i32 {value}\n}}").unwrap();
            } else {
                let (default, case) = (self.pick(&labels[1..]), self.pick(&labels[1..]));
                writeln!(text, "  switch i32 {value}, label %{default} [ i32 0, label %{case} ]").unwrap();
            }
        }
        text
    }

    fn instruction(&mut self, values: &[String]) -> String {
        match self.below(4) {
            0 => {
                let (opcode, flag) = (self.pick(&["add", "sub", "shl"]), self.pick(&["", "nsw", "nuw"]));
                format!("{opcode} {flag} i32 {}, {}", self.pick(values), self.pick(values))
            }
            1 => {
                let (volatile, string, align) = (self.pick(&["", "volatile"]), self.any_shared(), self.pick(&[1, 2]));
                format!("load {volatile} i32, ptr @.str.{string}, align {align}, !note !{}", self.any_shared())
            }
            2 => {
                let (callee, attribute) = (self.below(FUNCTIONS), self.pick(&["", "noundef"]));
                format!(
                    "call i32 @f{callee}(i32 {attribute} {}, i32 {}) #{}",
                    self.pick(values),
                    self.below(2),
                    self.any_shared()
                )
            }
            _ => format!("call i32 @sink(%t{} poison)", self.any_shared()),
        }
    }
}

#[test]
fn any_mutation_is_reported_and_no_renaming_is() {
    let folder = Folder::new();
    for seed in 0..MODULES {
        let (original, choices) = Generator::module(seed, 0, None);
        folder.write("old.ll", &original);
        let mut random = fastrand::Rng::with_seed(seed);
        for _ in 0..MUTATIONS {
            let naming = random.u64(..);
            let (renamed, _) = Generator::module(seed, naming, None);
            let (mutated, _) = Generator::module(seed, naming, Some(random.usize(..choices)));
            folder.write("renamed.ll", &renamed).write("mutated.ll", &mutated);
            let run = folder.shell("ir-diff old.ll renamed.ll || exit 9; ir-diff old.ll mutated.ll");
            assert_eq!(run.code, 1, "{run}\nold:\n{original}\nrenamed:\n{renamed}\nmutated:\n{mutated}");
        }
    }
}

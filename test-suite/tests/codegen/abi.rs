//! Random signatures, called from C into our code and from there back into C, with `cc` as the other side.

use std::fmt::Write;

use fastrand::Rng;
use test_suite::Folder;

const FUNCTIONS: usize = 60;

/// A C type, how clang passes it, and how clang returns it. A struct in memory is returned through a pointer.
const TYPES: [(&str, &str, &str); 11] = [
    ("signed char", "i8 signext", "i8"),
    ("unsigned short", "i16 zeroext", "i16"),
    ("int", "i32", "i32"),
    ("long", "i64", "i64"),
    ("long", "ptr", "ptr"),
    ("__int128", "i128", "i128"),
    ("float", "float", "float"),
    ("double", "double", "double"),
    ("long double", "x86_fp80", "x86_fp80"),
    ("__float128", "fp128", "fp128"),
    ("struct big", "ptr byval([5 x i64]) align 8", "void"),
];

fn literal(rng: &mut Rng, c_type: &str) -> String {
    match c_type {
        "struct big" => format!("(struct big){{{{{}, 2, 3, 4, {}}}}}", rng.i32(..), rng.i32(..)),
        "__int128" => format!("((__int128){} << 64 | {}u)", rng.u32(..), rng.u32(..)),
        _ => format!("({c_type})({}.25)", rng.u32(..120)),
    }
}

fn differs(c_type: &str, left: &str, right: &str) -> String {
    if c_type == "struct big" { format!("differ({left}, {right})") } else { format!("{left} != {right}") }
}

/// `relay` takes its arguments from C and passes them back in reverse order, to a function that checks them.
#[test]
fn arguments_and_results_cross_in_both_directions() {
    for seed in crate::seeds(2) {
        let (mut rng, folder) = (Rng::with_seed(seed), Folder::new());
        let (mut ir, mut main) = (String::new(), String::new());
        let mut c = "#include <stdio.h>\n#include <string.h>\nstruct big { long words[5]; };\n".to_owned();
        c += "static int differ(struct big a, struct big b) { return memcmp(&a, &b, sizeof a); }\n";
        for index in 0..FUNCTIONS {
            let value = |rng: &mut Rng| {
                let ty = TYPES[rng.usize(..TYPES.len())];
                (ty, literal(rng, ty.0))
            };
            let params: Vec<_> = (0..rng.usize(1..20)).map(|_| value(&mut rng)).collect();
            let ((c_result, _, ir_result), result) = value(&mut rng);
            let list = |item: &dyn Fn(usize) -> String| (0..params.len()).map(item).collect::<Vec<_>>();
            let reversed = |items: Vec<String>| items.into_iter().rev().collect::<Vec<_>>().join(", ");

            let (declared, checks) = (
                list(&|at| format!("{} p{at}", params[at].0.0)),
                list(&|at| differs(params[at].0.0, &format!("p{at}"), &params[at].1)),
            );
            writeln!(
                c,
                "{c_result} relay{index}({});\n{c_result} check{index}({}) {{",
                declared.join(", "),
                reversed(declared.clone())
            )
            .unwrap();
            writeln!(
                c,
                "  puts({} ? \"wrong argument {index}\" : \"same\");\n  return {result};\n}}",
                checks.join(" || ")
            )
            .unwrap();
            let call = format!("relay{index}({})", list(&|at| params[at].1.clone()).join(", "));
            writeln!(main, "  if ({}) puts(\"wrong result {index}\");", differs(c_result, &call, &result)).unwrap();

            let typed = list(&|at| format!("{} %p{at}", params[at].0.1));
            let (hidden, name, returned) =
                if ir_result == "void" { ("ptr sret([5 x i64]) %out, ", "", "") } else { ("", "%r = ", "%r") };
            writeln!(ir, "declare {ir_result} @check{index}({hidden}{})", reversed(typed.clone())).unwrap();
            writeln!(ir, "define {ir_result} @relay{index}({hidden}{}) {{", typed.join(", ")).unwrap();
            writeln!(
                ir,
                "  {name}call {ir_result} @check{index}({hidden}{})\n  ret {ir_result} {returned}\n}}",
                reversed(typed)
            )
            .unwrap();
        }
        folder.write("program.ll", ir).write("other.c", format!("{c}int main(void) {{\n{main}}}\n"));
        folder.shell("cc -c -w other.c").success();
        for output in crate::run_at_both_levels(&folder, "", "other.o") {
            assert_eq!(output, "same\n".repeat(FUNCTIONS), "seed {seed}");
        }
    }
}

//! The data layout that goes with a target triple, for a module that states none. `opt` fills it in likewise.

/// The kinds of object file, which differ in how they mangle names.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Elf,
    MachO,
    Coff,
}

/// The address spaces of Microsoft's 32-bit and 64-bit pointers.
const MIXED_POINTERS: &str = "p270:32:32-p271:32:32-p272:64:64";

/// The layout of a triple, if it is one of the common targets.
pub fn data_layout(triple: &str) -> Option<String> {
    let parts: Vec<&str> = triple.split('-').collect();
    // The vendor, the system and the environment count only in their own places.
    let has = |place: usize, prefixes: &[&str]| {
        parts.get(place).is_some_and(|part| prefixes.iter().any(|prefix| part.starts_with(prefix)))
    };
    let ends = |suffix: &str| parts.len() > 3 && triple.ends_with(suffix);
    let is_windows: bool = has(2, &["windows", "win32", "uefi"]);
    let is_apple: bool = has(2, &["darwin", "macos", "ios", "tvos", "watchos", "xros", "driverkit"]);
    let (format, mangling): (Format, &str) = match () {
        _ if ends("macho") || (is_apple && !ends("elf")) => (Format::MachO, "m:o"),
        _ if ends("coff") || (is_windows && !ends("elf")) => (Format::Coff, "m:w"),
        _ => (Format::Elf, "m:e"),
    };
    Some(match (parts[0], format) {
        ("x86_64" | "amd64" | "x86_64h", _) => {
            let pointer: &str = if has(3, &["gnux32", "muslx32"]) { "-p:32:32" } else { "" };
            format!("e-{mangling}{pointer}-{MIXED_POINTERS}-i64:64-i128:128-f80:128-n8:16:32:64-S128")
        }
        ("i386" | "i486" | "i586" | "i686", Format::Coff) => {
            let extended: u32 = if has(3, &["gnu", "cygnus", "itanium"]) { 32 } else { 128 };
            format!("e-m:x-p:32:32-{MIXED_POINTERS}-i64:64-i128:128-f80:{extended}-n8:16:32-a:0:32-S32")
        }
        ("i386" | "i486" | "i586" | "i686", _) if !is_windows && !has(2, &["elfiamcu"]) => {
            let extended: u32 = if is_apple { 128 } else { 32 };
            format!("e-{mangling}-p:32:32-{MIXED_POINTERS}-i128:128-f64:32:64-f80:{extended}-n8:16:32-S128")
        }
        ("aarch64" | "arm64" | "arm64e", _) if !triple.ends_with("ilp32") => {
            let small: &str = match format {
                Format::Elf => "-i8:8:32-i16:16:32",
                Format::MachO => "",
                Format::Coff => "-p:64:64-i32:32",
            };
            format!("e-{mangling}-{MIXED_POINTERS}{small}-i64:64-i128:128-n32:64-S128-Fn32")
        }
        ("riscv64", Format::Elf) => "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128".to_owned(),
        ("riscv32", Format::Elf) => "e-m:e-p:32:32-i64:64-n32-S128".to_owned(),
        (architecture @ ("wasm32" | "wasm64"), _) if !has(2, &["emscripten"]) => {
            format!("e-m:e-p:{0}:{0}-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20", &architecture[4..])
        }
        ("nvptx64", _) => "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64".to_owned(),
        ("amdgcn", _) => AMDGCN.to_owned(),
        _ => return None,
    })
}

const AMDGCN: &str = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-\
    p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-\
    v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9";

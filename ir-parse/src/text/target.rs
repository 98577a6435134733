//! The data layout that goes with a target triple, for a module that states none. `opt` fills it in likewise.

/// The address spaces of Microsoft's 32-bit and 64-bit pointers.
const MIXED_POINTERS: &str = "p270:32:32-p271:32:32-p272:64:64";
const GPU_VECTORS: &str = "v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024";
const AMDGCN_POINTERS: &str = "p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-\
    p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32";

/// The architectures that have one layout on Linux and on bare hardware.
const FIXED: [(&[&str], &str); 12] = [
    (&["riscv64", "loongarch64", "bpf", "bpfel"], "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"),
    (&["riscv32"], "e-m:e-p:32:32-i64:64-n32-S128"),
    (&["powerpc", "ppc", "ppc32"], "E-m:e-p:32:32-Fn32-i64:64-n32"),
    (&["s390x", "systemz"], "E-m:e-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64"),
    (&["mips"], "E-m:m-p:32:32-i8:8:32-i16:16:32-i64:64-n32-S64"),
    (&["mipsel"], "e-m:m-p:32:32-i8:8:32-i16:16:32-i64:64-n32-S64"),
    (&["mips64"], "E-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"),
    (&["mips64el"], "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"),
    (&["sparcv9", "sparc64"], "E-m:e-i64:64-i128:128-n32:64-S128"),
    (&["nvptx64"], "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"),
    (&["avr"], "e-P1-p:16:8-i8:8-i16:8-i32:8-i64:8-f32:8-f64:8-n8:16-a:8"),
    (&["msp430"], "e-m:e-p:16:16-i32:16-i64:16-f32:16-f64:16-a:8-n8:16-S16"),
];

/// The kinds of object file.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Elf,
    MachO,
    Coff,
}

/// A triple's parts. As in LLVM, each counts only in its own place.
struct Triple<'a> {
    architecture: &'a str,
    system: &'a str,
    environment: &'a str,
}

/// The layout of a triple, if it is one of the common targets.
pub fn data_layout(triple: &str) -> Option<String> {
    let mut parts = triple.splitn(4, '-');
    let (architecture, system): (&str, &str) = (parts.next()?, parts.nth(1).unwrap_or_default());
    let triple = Triple { architecture, system, environment: parts.next().unwrap_or_default() };
    // These environments have 32-bit pointers on a 64-bit processor, and of those only x32 is known here.
    if triple.environment.ends_with("ilp32") || triple.environment.ends_with("abin32") {
        return None;
    }
    triple.x86().or_else(|| triple.arm()).or_else(|| triple.other())
}

impl Triple<'_> {
    fn x86(&self) -> Option<String> {
        let mangling: &str = self.mangling();
        let (mangling, numbers): (&str, &str) = match self.architecture {
            "x86_64" | "amd64" | "x86_64h" => {
                let pointer: &str = if self.environment.ends_with("x32") { "-p:32:32" } else { "" };
                return Some(format!(
                    "e-{mangling}{pointer}-{MIXED_POINTERS}-i64:64-i128:128-f80:128-n8:16:32:64-S128"
                ));
            }
            "i386" | "i486" | "i586" | "i686" if self.is_windows() => {
                let is_gnu: bool = ["gnu", "cygnus", "itanium"].contains(&self.environment);
                let numbers: &str = if is_gnu { "i64:64-i128:128-f80:32" } else { "i64:64-i128:128-f80:128" };
                (if self.format() == Format::Coff { "m:x" } else { mangling }, numbers)
            }
            "i386" | "i486" | "i586" | "i686" if self.is_apple() => (mangling, "i128:128-f64:32:64-f80:128"),
            "i386" | "i486" | "i586" | "i686" if self.system != "elfiamcu" => (mangling, "i128:128-f64:32:64-f80:32"),
            _ => return None,
        };
        let stack: &str = if self.is_windows() { "a:0:32-S32" } else { "S128" };
        Some(format!("e-{mangling}-p:32:32-{MIXED_POINTERS}-{numbers}-n8:16:32-{stack}"))
    }

    fn arm(&self) -> Option<String> {
        let (name, mangling): (&str, &str) = (self.architecture, self.mangling());
        if matches!(name, "aarch64" | "aarch64_be" | "arm64" | "arm64e") {
            let small: &str = match self.format() {
                Format::Elf => "-i8:8:32-i16:16:32",
                Format::MachO => "",
                Format::Coff => "-p:64:64-i32:32",
            };
            let order: char = if name == "aarch64_be" { 'E' } else { 'e' };
            return Some(format!("{order}-{mangling}-{MIXED_POINTERS}{small}-i64:64-i128:128-n32:64-S128-Fn32"));
        }
        let version: &str = name.strip_prefix("arm").or_else(|| name.strip_prefix("thumb"))?;
        let is_little_endian: bool = version.is_empty() || (version.starts_with('v') && !version.ends_with("eb"));
        let has_usual_convention: bool = self.format() != Format::MachO && !self.is_one_of(&["netbsd"]);
        (is_little_endian && has_usual_convention)
            .then(|| format!("e-{mangling}-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"))
    }

    fn other(&self) -> Option<String> {
        if self.format() != Format::Elf || self.is_one_of(&["aix", "zos", "freebsd", "openbsd", "emscripten", "lv2"]) {
            return None;
        }
        Some(match self.architecture {
            name @ ("powerpc64" | "ppc64" | "powerpc64le" | "ppc64le") => {
                let is_little_endian: bool = name.ends_with("le");
                let order: char = if is_little_endian { 'e' } else { 'E' };
                let functions: &str = if is_little_endian || self.environment == "musl" { "Fn32" } else { "Fi64" };
                let vectors: &str = if self.is_one_of(&["linux"]) { "-S128-v256:256:256-v512:512:512" } else { "" };
                format!("{order}-m:e-{functions}-i64:64-i128:128-n32:64{vectors}")
            }
            name @ ("wasm32" | "wasm64") => {
                format!("e-m:e-p:{0}:{0}-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20", &name["wasm".len()..])
            }
            "amdgcn" => format!("e-m:e-{AMDGCN_POINTERS}-i64:64-{GPU_VECTORS}-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"),
            name => FIXED.iter().find(|(names, _)| names.contains(&name))?.1.to_owned(),
        })
    }

    fn is_one_of(&self, systems: &[&str]) -> bool {
        systems.iter().any(|system| self.system.starts_with(system))
    }

    fn is_windows(&self) -> bool {
        self.is_one_of(&["windows", "win32", "uefi"])
    }

    fn is_apple(&self) -> bool {
        self.is_one_of(&["darwin", "macos", "ios", "tvos", "watchos", "xros", "driverkit"])
    }

    fn format(&self) -> Format {
        match self.environment {
            named if named.ends_with("elf") => Format::Elf,
            named if named.ends_with("macho") || self.is_apple() => Format::MachO,
            named if named.ends_with("coff") || self.is_windows() => Format::Coff,
            _ => Format::Elf,
        }
    }

    fn mangling(&self) -> &'static str {
        match self.format() {
            Format::Elf => "m:e",
            Format::MachO => "m:o",
            Format::Coff => "m:w",
        }
    }
}

#[cfg(test)]
mod tests {
    use ir_core::layout::DataLayout;

    use super::*;

    #[test]
    fn every_layout_is_well_formed() {
        let fixed = FIXED.iter().flat_map(|(names, _)| names.iter().copied());
        for name in fixed.chain(["x86_64", "i686", "aarch64", "thumbv7m", "ppc64le", "wasm32", "amdgcn"]) {
            let layout = data_layout(&format!("{name}-unknown-linux-gnu")).expect(name);
            assert_eq!(DataLayout::parse(&layout).err(), None);
        }
        assert_eq!(data_layout("x86_64-pc-linux-gnu").unwrap(), DataLayout::X86_64);
        assert_eq!(data_layout("m68k-unknown-linux-gnu"), None);
    }
}

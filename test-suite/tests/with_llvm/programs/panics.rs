//! Compiled twice, with and without `--cfg ours`. The two sides call each other, and the innermost panics.

const SIDE: &str = if cfg!(ours) { "ours" } else { "theirs" };

unsafe extern "C-unwind" {
    #[cfg_attr(ours, link_name = "descend_theirs")]
    #[cfg_attr(not(ours), link_name = "descend_ours")]
    safe fn descend_other(depth: u32);
    #[cfg(not(ours))]
    safe fn attempt_ours();
}

struct Noisy;

impl Drop for Noisy {
    fn drop(&mut self) {
        print!("~{SIDE} ");
    }
}

#[cfg_attr(ours, export_name = "descend_ours")]
#[cfg_attr(not(ours), export_name = "descend_theirs")]
pub extern "C-unwind" fn descend(depth: u32) {
    let _noisy = Noisy;
    assert!(depth > 0, "caught");
    descend_other(depth - 1);
}

#[cfg_attr(ours, export_name = "attempt_ours")]
pub extern "C-unwind" fn attempt() {
    let payload = std::panic::catch_unwind(|| descend_other(2)).unwrap_err();
    println!("{} in {SIDE}", payload.downcast_ref::<&str>().unwrap());
}

#[cfg(not(ours))]
fn main() {
    attempt();
    attempt_ours();
}

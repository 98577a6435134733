//! The allocator, and how much of its memory comes in huge pages.
//!
//! A huge page is usually ten times cheaper to touch than the small pages it replaces. But in a virtual machine that
//! has handed its free memory back to the host, it is several times dearer. So only the start of the heap uses them:
//! that is all that most runs need, and it bounds what the others can lose.

use std::ffi::c_void;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const HUGE_PAGE_BYTES: usize = 2 << 20;
const BYTES_IN_HUGE_PAGES: usize = 64 << 20;
/// mimalloc reserves this much address space at once, asks for huge pages in all of it, and fills it from the bottom.
const ARENA_BYTES: usize = 1 << 30;

/// Call this before much has been allocated.
pub(super) fn limit_huge_pages() {
    let early: Box<u8> = Box::new(0);
    let arena: usize = std::ptr::from_ref::<u8>(&early).addr() / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
    let rest: *mut c_void = std::ptr::without_provenance_mut(arena + BYTES_IN_HUGE_PAGES);
    #[expect(unsafe_code, reason = "no safe interface gives advice about memory that it does not own")]
    // SAFETY: this advice changes no content and no mapping, and for a range that is not mapped it only fails.
    unsafe {
        libc::madvise(rest, ARENA_BYTES - BYTES_IN_HUGE_PAGES, libc::MADV_NOHUGEPAGE);
    }
}

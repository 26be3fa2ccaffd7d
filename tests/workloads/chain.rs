// main > outer > wrapper (inlined) > leaf
static mut STATE: u64 = 0;

#[inline(never)]
fn leaf() -> u64 {
    for step in 0..200_000_000u64 {
        unsafe { std::ptr::write_volatile(std::ptr::addr_of_mut!(STATE), step) }
    }
    unsafe { std::ptr::read_volatile(std::ptr::addr_of!(STATE)) }
}

#[inline(always)]
fn wrapper() -> u64 {
    leaf() / 3
}

#[inline(never)]
fn outer() -> u64 {
    wrapper() + 1
}

fn main() {
    println!("{}", outer());
}

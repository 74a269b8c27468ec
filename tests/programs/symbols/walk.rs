#[inline(never)]
fn walk(count: usize) -> usize {
    count ^ 5 // walks
}

fn main() {
    std::process::exit(walk(std::env::args().count()) as i32);
}

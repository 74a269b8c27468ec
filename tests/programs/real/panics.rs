struct Noisy(&'static str);

impl Drop for Noisy {
    fn drop(&mut self) {
        println!("dropped {}", self.0);
    }
}

#[inline(never)]
fn past_the_end(name: &'static str) -> usize {
    let _guard = Noisy(name);
    let numbers = vec![1, 2, 3];
    numbers[name.len()]
}

fn main() {
    println!("{}", std::panic::catch_unwind(|| past_the_end("caught")).is_err());
    println!("{}", std::thread::spawn(|| past_the_end("thread")).join().is_err());
    println!("{}", past_the_end("fatal"));
}

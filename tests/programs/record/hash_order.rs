// A HashMap is seeded with random bytes, so its collisions differ from run to run.
use std::collections::HashMap;

fn main() {
    let count: u64 = std::env::args().nth(1).unwrap().parse().unwrap();
    let mut texts: HashMap<String, u64> = HashMap::new();
    for i in 0..count {
        *texts.entry((i * i % 100003).to_string()).or_default() += i;
    }
    println!("{:?} {:?}", texts.keys().next(), std::thread::available_parallelism());
}

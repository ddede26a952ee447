// Counts distinct visitors. The planted cause: each visit searches a list of all that were seen.
#[inline(never)]
fn load(count: u64) -> Vec<String> {
    (0..count).map(|i| format!("visitor-{}", i * 7919 % 701)).collect()
}

#[inline(never)]
fn distinct(visits: &[String]) -> usize {
    let mut seen: Vec<&String> = Vec::new();
    for visit in visits.iter().filter(|visit| !visit.is_empty()) {
        if !seen.iter().any(|other| *other == visit) { // The cause.
            seen.push(visit);
        }
    }
    seen.len()
}

fn main() {
    println!("{}", distinct(&load(1000)));
}

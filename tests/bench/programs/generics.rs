// Collections, iterators and derived traits over several types: work for all of rustc's passes.
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::fmt::Debug;
use std::hash::Hash;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Token {
    Number(i64),
    Word(String),
    Pair(Box<Token>, Box<Token>),
}

fn summarise<T: Clone + Debug + Ord + Hash>(items: impl Iterator<Item = T>) -> String {
    let mut sorted: Vec<T> = items.collect();
    sorted.sort();
    let mut counts: HashMap<T, usize> = HashMap::new();
    for item in &sorted {
        *counts.entry(item.clone()).or_default() += 1;
    }
    let ranked: BTreeMap<_, _> = counts.into_iter().map(|(item, count)| ((count, item), count)).collect();
    let latest: VecDeque<_> = ranked.keys().rev().take(3).collect();
    format!("{latest:?}")
}

fn token(number: i64) -> Token {
    match number % 3 {
        0 => Token::Number(number),
        1 => Token::Word(number.to_string()),
        _ => Token::Pair(Box::new(token(number / 2)), Box::new(token(number / 3))),
    }
}

fn main() {
    let numbers = || (0..std::env::args().count() as i64 * 100).map(|number| number * number % 17);
    println!("{}", summarise(numbers()));
    println!("{}", summarise(numbers().map(|number| number.to_string())));
    println!("{}", summarise(numbers().map(|number| (number as u8, number > 4))));
    println!("{}", summarise(numbers().map(token)));
}

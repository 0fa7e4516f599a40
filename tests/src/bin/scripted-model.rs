//! The scripted model as a program: prints its URL and serves until stdin closes. See `tests/README.md`.

use std::io;
use std::process::ExitCode;

fn main() -> io::Result<ExitCode> {
    let model = tine_tests::Model::start();
    println!("{}", model.url());
    io::copy(&mut io::stdin(), &mut io::sink())?;
    let refusals = model.take_refusals();
    for refusal in &refusals {
        eprintln!("refused: {refusal}");
    }
    Ok(if refusals.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

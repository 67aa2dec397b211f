//! Keeps a long or deep shader from ending the program. wesl and naga recurse through brackets, and
//! through chains of operators, of `else if`s and of calls, and a stack overflow cannot be caught.

use wgsl_parse::lexer::{Lexer, Token};

use super::{Program, Shader};
use crate::error::line_at;
use crate::{ShaderError, text_file};

/// Of one module. The library's largest has 10 KiB.
pub(super) const MOST_BYTES: usize = 256 << 10;
/// As deep as WGSL promises for braces.
const DEEPEST_BRACKETS: usize = 127;
/// Enough for the library and the deepest brackets.
const LEAST_STACK: usize = 8 << 20;
/// One byte can be a link of a chain. Stack that is not reached takes only address space.
const STACK_PER_BYTE: usize = 2 << 10;

impl Program<'_> {
    /// Runs `compile` on a stack that is deep enough, if the program is within the limits.
    pub(crate) fn guarded<T: Send>(
        &self,
        compile: impl FnOnce() -> Result<T, ShaderError> + Send,
    ) -> Result<T, ShaderError> {
        let shaders = || self.modules.iter().map(|&(_, shader)| shader).chain([self.root]);
        shaders().try_for_each(|it| check_size(it, it.text(self.edits)))?;
        // Even the lexer recurses.
        let compile = || shaders().try_for_each(|it| check_depth(it, it.text(self.edits))).and_then(|()| compile());
        let stack = LEAST_STACK + STACK_PER_BYTE * shaders().map(|it| it.text(self.edits).len()).sum::<usize>();
        let failure =
            |cause| ShaderError { shader: shaders().next().unwrap_or(self.root).name().into(), line: None, cause };
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().name("shader compiler".into()).stack_size(stack);
            let thread = thread.spawn_scoped(scope, compile);
            let ending =
                thread.map_err(|error| failure(format!("there is no thread to compile it on: {error}")))?.join();
            ending.map_err(|panic| failure(format!("the compiler panicked: {}", crate::panics::message(&*panic))))?
        })
    }
}

fn check_size(shader: &Shader, text: &str) -> Result<(), ShaderError> {
    text_file::check_size(text.len() as u64, MOST_BYTES).map_err(|cause| ShaderError {
        shader: shader.name().into(),
        line: None,
        cause,
    })
}

fn check_depth(shader: &Shader, text: &str) -> Result<(), ShaderError> {
    let mut depth = 0usize;
    // What is no token is left for the parser to report.
    for (start, token, _) in Lexer::new(text).flatten() {
        match token {
            Token::SymBraceLeft | Token::SymBracketLeft | Token::SymParenLeft | Token::TemplateArgsStart => depth += 1,
            Token::SymBraceRight | Token::SymBracketRight | Token::SymParenRight | Token::TemplateArgsEnd => {
                depth = depth.saturating_sub(1);
            }
            _ => {}
        }
        if depth > DEEPEST_BRACKETS {
            let cause = format!("brackets nest deeper than the limit of {DEEPEST_BRACKETS}");
            return Err(ShaderError { shader: shader.name().into(), line: line_at(text, start), cause });
        }
    }
    Ok(())
}

//! Evaluating a query cannot be interrupted, so only those whose time is linear in the document are taken.

use super::first_of_many;

const NESTING_MAX: usize = 6;
/// The product of the sizes of its unions, as in `[0,1]['a','b']`, since each multiplies the matches.
const UNION_PRODUCT_MAX: usize = 16;

pub fn check(outline: &str) -> Result<(), String> {
    let (mut open, mut union_product) = (Vec::<(u8, usize)>::new(), 1_usize);
    for (at, byte) in outline.bytes().enumerate() {
        match (byte, open.last_mut()) {
            (b'[' | b'(', _) => open.push((byte, 1)),
            (b']' | b')', Some(_)) => {
                union_product = union_product.saturating_mul(open.pop().map_or(1, |(_, size)| size))
            }
            (b',', Some((b'[', size))) => *size += 1,
            (b',', Some(_)) if !outline[at + 1..].trim_start().starts_with(['\'', '"']) => {
                return Err("must quote the pattern of match or search".into());
            }
            (b'$', Some(_)) if first_of_many(operand(&outline[at..])).is_some() => {
                return Err("may use $ within a filter only for a single value, as in $.limit".into());
            }
            _ => {}
        }
        if open.len() > NESTING_MAX {
            return Err(format!("may nest brackets at most {NESTING_MAX} deep"));
        }
    }
    match () {
        () if outline.matches("..").count() > 1 => Err("may use .. at most once".into()),
        () if union_product > UNION_PRODUCT_MAX => {
            Err(format!("may pick at most {UNION_PRODUCT_MAX} combinations with commas"))
        }
        () => Ok(()),
    }
}

/// The path at the start of `rest`, which ends at an operator or with the filter around it.
fn operand(rest: &str) -> &str {
    let mut depth = 0;
    let is_end = |c: char| {
        depth += i32::from(c == '[') - i32::from(c == ']');
        depth < 0 || (depth == 0 && "=!<>&|),".contains(c))
    };
    &rest[..rest.find(is_end).unwrap_or(rest.len())]
}

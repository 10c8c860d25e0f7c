/// Runs a bindings generator on the contract.
///
/// The generators take a path only as a literal, and a published crate cannot reach outside its own
/// folder. So this passes them the contract's text as their `inline` option.
#[macro_export]
macro_rules! generate {
    ($($generator:ident)::+ { $($options:tt)* }) => {
        $($generator)::+!({ inline: "THE WIT", $($options)* });
    };
}

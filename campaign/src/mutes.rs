//! Failures that are already known, and so do not fail a campaign.

/// Each is a list of words, and stands for the signatures that have them all.
#[derive(Clone, Debug, Default)]
pub struct Mutes(pub Vec<String>);

impl Mutes {
    pub fn cover(&self, signature: &str) -> bool {
        let has = |word: &str| {
            signature
                .split(' ')
                .any(|it| it.strip_prefix(word).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')))
        };
        self.0.iter().any(|mute| !mute.trim().is_empty() && mute.split_whitespace().all(has))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mute_needs_all_its_words_but_not_their_types() {
        let covers = |mute: &str| Mutes(vec![mute.into()]).cover("llc mismatch ashr.i16 xor.i32 zext");
        assert!(covers("llc zext ashr.i16") && covers("ashr"));
        assert!(!covers("ours ashr.i16") && !covers("ashr.i1") && !covers("ash") && !covers(" "));
    }
}

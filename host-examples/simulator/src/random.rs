//! Random numbers that are looked up, not drawn in turn, so that every policy meets the same loads.

/// What a number is for. The first four are fixed by the reference results.
#[derive(Clone, Copy)]
pub enum Purpose {
    Placement = 1,
    InitialScore,
    Load,
    FailingJob,
    FailingSend,
    LostReply,
    LateReply,
    RepeatedReply,
    RefusedBegin,
    FailingCommit,
    Burst,
    Stress,
    Generator,
    SlowBegin,
    UnknownCommit,
    Mistake,
}

/// Numbers that are drawn in turn, for making up a whole case from one seed.
pub struct Dice {
    seed: u64,
    purpose: Purpose,
    throws: u64,
}

impl Dice {
    pub fn new(seed: u64, purpose: Purpose) -> Self {
        Self { seed, purpose, throws: 0 }
    }

    pub fn share(&mut self) -> f64 {
        self.throws += 1;
        uniform(self.seed, self.purpose, self.throws, 0)
    }

    pub fn below(&mut self, count: u64) -> u64 {
        (self.share() * count as f64) as u64
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize].clone()
    }

    pub fn one_in(&mut self, count: u64) -> bool {
        self.below(count) == 0
    }

    /// Every doubling between the bounds is equally likely.
    pub fn scale(&mut self, low: f64, high: f64) -> f64 {
        low * libm::pow(high / low, self.share())
    }
}

/// A number in [0, 1).
pub fn uniform(seed: u64, purpose: Purpose, subject: u64, turn: u64) -> f64 {
    let bits = [purpose as u64, subject, turn].iter().fold(mix(seed), |bits, key| mix(bits ^ key));
    (bits >> 11) as f64 / (1u64 << 53) as f64
}

/// The first output of SplitMix64 seeded with `seed`.
fn mix(seed: u64) -> u64 {
    let mut bits = seed.wrapping_add(0x9E37_79B9_7F4A_7C15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ (bits >> 31)
}

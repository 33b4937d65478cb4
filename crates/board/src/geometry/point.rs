use std::ops::{Add, Sub};

use super::Nm;

/// A position, or the offset between two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Point {
    /// Grows to the right.
    pub x: Nm,
    /// Grows up or down, as the input has it.
    pub y: Nm,
}

impl Point {
    /// The point at `x`, `y`.
    #[inline]
    pub const fn new(x: Nm, y: Nm) -> Self {
        Self { x, y }
    }

    /// The whole-nanometre point nearest to `x`, `y`.
    #[inline]
    pub fn rounded(x: f64, y: f64) -> Self {
        // `f64::round` is a library call on plain x86-64, and this is in inner loops.
        let nearest = |value: f64| (value + 0.5_f64.copysign(value)) as Nm;
        Self::new(nearest(x), nearest(y))
    }

    /// The dot product of two offsets.
    #[inline]
    pub fn dot(self, other: Self) -> f64 {
        self.x as f64 * other.x as f64 + self.y as f64 * other.y as f64
    }

    /// The cross product of two offsets.
    #[inline]
    pub fn cross(self, other: Self) -> f64 {
        self.x as f64 * other.y as f64 - self.y as f64 * other.x as f64
    }

    /// The length of an offset.
    #[inline]
    pub fn length(self) -> f64 {
        self.dot(self).sqrt()
    }

    /// The straight distance to `other`.
    #[inline]
    pub fn distance(self, other: Self) -> f64 {
        (other - self).length()
    }

    /// This offset times `factor`.
    #[inline]
    pub fn scaled(self, factor: f64) -> Self {
        Self::rounded(self.x as f64 * factor, self.y as f64 * factor)
    }

    /// The point `share` of the way to `other`.
    #[inline]
    pub fn towards(self, other: Self, share: f64) -> Self {
        self + (other - self).scaled(share)
    }
}

impl Add for Point {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Point {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y)
    }
}

//! Places on the globe.

use serde::{Deserialize, Serialize};

const EARTH_RADIUS_KM: f64 = 6_371.0;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub latitude: f32,
    pub longitude: f32,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Area {
    Near {
        centre: Point,
        radius_km: f64,
    },
    /// It crosses the date line when its west edge is the greater.
    Box {
        south_west: Point,
        north_east: Point,
    },
}

impl Point {
    pub fn new(latitude: f32, longitude: f32) -> Option<Self> {
        (latitude.abs() <= 90.0 && longitude.abs() <= 180.0).then_some(Self { latitude, longitude })
    }
}

impl Area {
    pub fn contains(&self, point: Point) -> bool {
        match *self {
            Self::Near { centre, radius_km } => {
                let [a, b] = [centre.latitude, point.latitude].map(|degrees| f64::from(degrees).to_radians());
                let across = f64::from(point.longitude - centre.longitude).to_radians();
                let haversine = |angle: f64| (angle / 2.0).sin().powi(2);
                let reach = (radius_km / EARTH_RADIUS_KM).min(std::f64::consts::PI);
                (b - a).abs() <= reach && haversine(b - a) + a.cos() * b.cos() * haversine(across) <= haversine(reach)
            }
            Self::Box { south_west, north_east } => {
                let (past_west, before_east) =
                    (point.longitude >= south_west.longitude, point.longitude <= north_east.longitude);
                let wraps = south_west.longitude > north_east.longitude;
                (south_west.latitude..=north_east.latitude).contains(&point.latitude)
                    && if wraps { past_west || before_east } else { past_west && before_east }
            }
        }
    }
}

//! Meshes of simple solids, centred on the origin, with normals, tangents and UVs.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};

use super::MeshData;

impl MeshData {
    /// A rectangle in the XY plane that faces +Z.
    pub fn rectangle(size: Vec2) -> Self {
        let mut mesh = Self::default();
        mesh.add_face(Vec3::X, Vec3::Y, size.extend(0.0));
        mesh
    }

    /// A box with these edge lengths. Each face shows the whole texture.
    pub fn cuboid(size: Vec3) -> Self {
        let mut mesh = Self::default();
        for (right, up) in [(Vec3::X, Vec3::Y), (Vec3::Z, Vec3::Y), (Vec3::X, Vec3::Z)] {
            mesh.add_face(right, up, size);
            mesh.add_face(-right, up, size);
        }
        mesh
    }

    /// A sphere with `segments` around its equator and half as many from pole to pole.
    pub fn sphere(radius: f32, segments: u32) -> Self {
        let mut mesh = Self::default();
        mesh.add_patch(segments.max(3), (segments / 2).max(2), |uv| {
            let (normal, east) = revolved(TAU * uv.x, PI * uv.y);
            (normal * radius, normal, east)
        });
        mesh
    }

    /// A ring around the Y axis, with `segments` along it and half as many around its tube.
    pub fn torus(ring_radius: f32, tube_radius: f32, segments: u32) -> Self {
        let mut mesh = Self::default();
        mesh.add_patch(segments.max(3), (segments / 2).max(3), |uv| {
            let (normal, east) = revolved(TAU * uv.x, TAU * uv.y);
            (east.cross(Vec3::Y) * ring_radius + normal * tube_radius, normal, east)
        });
        mesh
    }

    fn add_face(&mut self, right: Vec3, up: Vec3, size: Vec3) {
        let normal = right.cross(up);
        self.add_patch(1, 1, |uv| ((normal * 0.5 + right * (uv.x - 0.5) + up * (0.5 - uv.y)) * size, normal, right));
    }

    /// Adds a grid of quads. `surface` gives the position, normal and tangent at a UV.
    fn add_patch(&mut self, columns: u32, rows: u32, surface: impl Fn(Vec2) -> (Vec3, Vec3, Vec3)) {
        for (row, column) in (0..=rows).flat_map(|row| (0..=columns).map(move |column| (row, column))) {
            let uv = Vec2::new(column as f32 / columns as f32, row as f32 / rows as f32);
            let (position, normal, tangent) = surface(uv);
            if row < rows && column < columns {
                let (top, bottom) = (self.positions.len() as u32, self.positions.len() as u32 + columns + 1);
                self.indices.extend([top, bottom, bottom + 1, top, bottom + 1, top + 1]);
            }
            self.positions.push(position);
            self.normals.push(normal);
            self.tangents.push(tangent.extend(1.0));
            self.uvs.push(uv);
        }
    }
}

/// The direction at a longitude and an angle from +Y, and the way that longitude grows there.
fn revolved(longitude: f32, from_pole: f32) -> (Vec3, Vec3) {
    let ((x, z), (outwards, y)) = (longitude.sin_cos(), from_pole.sin_cos());
    (Vec3::new(x * outwards, y, z * outwards), Vec3::new(z, 0.0, -x))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn triangles_face_the_way_of_their_normals() {
        let solids =
            [MeshData::cuboid(Vec3::new(1.0, 2.0, 3.0)), MeshData::sphere(1.0, 12), MeshData::torus(2.0, 0.5, 12)];
        assert_eq!(solids[0].positions.len(), 24);
        for mesh in solids {
            for triangle in mesh.indices.as_chunks::<3>().0 {
                let [a, b, c] = triangle.map(|index| mesh.positions[index as usize]);
                let facing = (b - a).cross(c - a);
                assert!(facing.length() < 1e-6 || facing.normalize().dot(mesh.normals[triangle[0] as usize]) > 0.7);
            }
        }
    }
}

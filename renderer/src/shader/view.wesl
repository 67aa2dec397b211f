// The view being drawn. Positions are relative to its eye, which keeps them precise.

struct View {
    clip_from_relative: mat4x4f,
    relative_from_clip: mat4x4f,
    // Where the view's previous frame showed a position that is relative to this frame's eye.
    previous_clip_from_relative: mat4x4f,
    // The eye in world space.
    eye: vec3f,
    exposure: f32,
    // Zero under a perspective projection. Under a parallel one, the way to the viewer.
    parallel_to_eye: vec3f,
    // The scene's time in seconds, now and in the view's previous frame.
    time: f32,
    depth_axis: vec3f,
    previous_time: f32,
    to_sun: vec3f,
    // Zero in the view's first frame, and after a camera cut.
    has_history: u32,
    sun_light: vec3f,
    sky_light: vec3f,
    ground_light: vec3f,
    is_overlay: u32,
    // The equation of its clip plane, or zero.
    clip_plane: vec4f,
    parameters: vec4f,
    // The sum of all shifts of the scene's origin.
    origin: vec3f,
    // Of the view's target, in pixels.
    size: vec2f,
}

@group(0) @binding(0) var<uniform> view: View;
// Bilinear, and clamped to the edge.
@group(0) @binding(1) var linear_sampler: sampler;
// Bilinear, for shadows: 1 where the given depth is at least as near as the texture's.
@group(0) @binding(2) var depth_sampler: sampler_comparison;

// The most that a half float holds.
const BRIGHTEST = 65504.0;

// The unit vector from a point to the viewer.
fn to_eye(relative: vec3f) -> vec3f {
    return normalize(select(view.parallel_to_eye, -relative, all(view.parallel_to_eye == vec3f(0))));
}

// Where a point would be if the origin had never been shifted, so that no pattern jumps when it is.
fn unshifted(relative: vec3f) -> vec3f {
    return relative + (view.eye + view.origin);
}

// How far in front of the eye a point is.
fn view_depth(relative: vec3f) -> f32 {
    return dot(relative, view.depth_axis);
}

// The point seen at a place on the screen, in homogeneous coordinates.
fn unproject(uv: vec2f, depth: f32) -> vec4f {
    return view.relative_from_clip * vec4f(uv.x * 2 - 1, 1 - uv.y * 2, depth, 1);
}

// The same as a position. What lies at infinity is merely very far away.
fn relative_at(uv: vec2f, depth: f32) -> vec3f {
    let point = unproject(uv, max(depth, 1e-8));
    // A clip plane tilts the far plane to beyond infinity.
    return point.xyz / max(point.w, 1e-12);
}

// Half the height of what the picture shows at the depth of a point.
fn half_height_at(relative: vec3f) -> f32 {
    let rows = transpose(view.clip_from_relative);
    return dot(rows[3], vec4f(relative, 1)) / length(rows[1].xyz);
}

// Where a point shows, from 0 at the top left to 1 at the bottom right.
fn screen_uv(relative: vec3f) -> vec2f {
    let clip = view.clip_from_relative * vec4f(relative, 1);
    return clip.xy / clip.w * vec2f(0.5, -0.5) + 0.5;
}

// How far a point has moved across the screen since the previous frame, as a share of its size.
fn screen_velocity(clip: vec4f, previous_clip: vec4f) -> vec2f {
    let moved = (clip.xy / clip.w - previous_clip.xy / max(previous_clip.w, 1e-20)) * vec2f(0.5, -0.5);
    return select(vec2f(0), clamp(moved, vec2f(-1), vec2f(1)), previous_clip.w > 0 && view.has_history != 0);
}

// What to write so that the output shows this linear colour, whatever its format.
fn for_target(color: vec3f) -> vec3f {
    var written = color;
    @if(ENCODES_SRGB) {
        written = select(1.055 * pow(color, vec3f(1 / 2.4)) - 0.055, 12.92 * color, color <= vec3f(0.0031308));
    }
    return written;
}

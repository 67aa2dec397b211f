//! Block-compressed textures, and KTX2 files.

use ktx2::{Format, Header, Index, LevelIndex, SupercompressionScheme};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use crate::stage::*;

/// A BC1 block of one colour, in 5, 6 and 5 bits.
fn block(color: u16) -> Vec<u8> {
    [color.to_le_bytes(), color.to_le_bytes(), [0; 2], [0; 2]].concat()
}

/// 64 by 32 pixels: red, and then green in all its mipmaps.
fn levels() -> Vec<Vec<u8>> {
    [128, 32, 8, 2, 1, 1, 1].map(|blocks| block(if blocks == 128 { 0xf800 } else { 0x07e0 }).repeat(blocks)).into()
}

fn file(levels: &[Vec<u8>], edit: impl FnOnce(&mut Header)) -> Vec<u8> {
    let format = Format::BC1_RGB_SRGB_BLOCK;
    let description = ktx2::dfd::Block::Basic(ktx2::dfd::Basic::from_format(format).unwrap().0).to_vec();
    let (start, length) = ((Header::LENGTH + levels.len() * LevelIndex::LENGTH) as u32, description.len() as u32 + 4);
    let mut header = Header {
        format: Some(format),
        type_size: 1,
        pixel_width: 64,
        pixel_height: 32,
        pixel_depth: 0,
        layer_count: 0,
        face_count: 1,
        level_count: levels.len() as u32,
        supercompression_scheme: None,
        index: Index {
            dfd_byte_offset: start,
            dfd_byte_length: length,
            kvd_byte_offset: 0,
            kvd_byte_length: 0,
            sgd_byte_offset: 0,
            sgd_byte_length: 0,
        },
    };
    edit(&mut header);
    let (mut bytes, mut data) = (header.as_bytes().to_vec(), Vec::new());
    for level in levels {
        let packed = header
            .supercompression_scheme
            .map_or(level.clone(), |_| compress_to_vec(&level[..], CompressionLevel::Fastest));
        let (byte_offset, byte_length) = (u64::from(start + length) + data.len() as u64, packed.len() as u64);
        bytes.extend(LevelIndex { byte_offset, byte_length, uncompressed_byte_length: level.len() as u64 }.as_bytes());
        data.extend(packed);
    }
    [bytes, length.to_le_bytes().into(), description, data].concat()
}

fn zstd(header: &mut Header) {
    header.supercompression_scheme = Some(SupercompressionScheme::Zstandard);
}

#[test]
fn blocks_are_shown_with_their_own_mipmaps_and_can_be_updated() {
    for bytes in [file(&levels(), |_| ()), file(&levels(), zstd)] {
        let (mut stage, path) = (Stage::new(), folder("ktx").join("bricks.KTX2"));
        std::fs::write(&path, bytes).unwrap();
        let data = load_ktx2(&path).unwrap();
        let texture = stage.scene.add_texture(&data).unwrap();
        let material = StandardMaterial { base_color_map: Some(texture.into()), ..unlit(WHITE) };
        stage.pane(material, at(-1.0, 0.0, 0.0) * scaled(6.0, 3.0, 1.0));
        stage.pane(material, at(3.0, 0.0, 0.0) * scaled(0.25, 0.25, 1.0));
        let picture = stage.picture();
        picture.assert_shows(-1.0, 0.0, RED);
        picture.assert_shows(3.0, 0.0, GREEN);

        let blue = Vec::from_iter(levels().iter().map(|level| block(0x001f).repeat(level.len() / 8)));
        let blue = TextureData::from_levels(64, 32, data.format(), blue).unwrap();
        stage.scene.update_texture(texture, &blue, Rect::new(33, 1, 30, 14)).unwrap();
        let picture = stage.picture();
        [(1.0, 1.0, BLUE), (-2.0, 1.0, RED), (1.0, -1.0, RED)]
            .into_iter()
            .for_each(|(x, y, it)| picture.assert_shows(x, y, it));
    }
}

#[test]
fn a_normal_map_of_two_channels_equals_one_of_three() {
    let [two, three] =
        [(wgpu::TextureFormat::Rg8Unorm, vec![204, 128]), (wgpu::TextureFormat::Rgba8Unorm, vec![204, 128, 230, 255])]
            .map(|(format, texel)| {
                let mut stage = Stage::new();
                let map =
                    stage.scene.add_texture(&TextureData::from_levels(1, 1, format, vec![texel]).unwrap()).unwrap();
                stage.pane(StandardMaterial { normal_map: Some(map.into()), ..matt() }, scaled(4.0, 4.0, 1.0));
                stage.picture()
            });
    assert!(three.color_at(0.0, 0.0).x > 0.3 && two.differences(&three) == 0);
}

#[test]
fn bad_and_unsupported_files_are_refused_by_their_cause() {
    let whole = file(&levels(), zstd);
    (0..whole.len()).for_each(|length| assert!(decode_ktx2(&whole[..length]).is_err()));
    for (bytes, cause) in [
        (file(&levels(), |it| it.format = None), "Basis Universal"),
        (file(&levels(), |it| it.format = Some(Format::D16_UNORM)), "D16_UNORM"),
        (file(&levels(), |it| it.supercompression_scheme = Some(SupercompressionScheme::ZLIB)), "ZLIB"),
        (file(&levels(), |it| it.format = Some(Format::BC4_SNORM_BLOCK)), "signed"),
        (file(&levels(), |it| it.face_count = 6), "cube faces"),
        (file(&levels(), |it| it.pixel_width = 1 << 30), "16384"),
        (file(&levels(), |it| it.pixel_height = 30), "whole blocks"),
        (file(&levels(), |it| it.pixel_width = 32), "1 to 6 levels, not 7"),
        (file(&[vec![0; 1 << 20]], zstd), "needs 1024 bytes, and has 1025"),
    ] {
        let message = decode_ktx2(&bytes).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert!(load_ktx2("absent.ktx2").unwrap_err().to_string().contains("absent.ktx2"));

    let (device, queue) = wgpu::Device::noop(&Default::default());
    let refusal = Scene::new(&device, &queue).add_texture(&decode_ktx2(&whole).unwrap()).unwrap_err();
    assert!(refusal.to_string().contains("TEXTURE_COMPRESSION_BC"), "{refusal}");
}

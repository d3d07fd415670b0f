use baton_bot_core::ports::adapter::File;
use baton_bot_core::ports::workspaces::{DiskError, Preview};
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::{ImageEncoder, Rgb, RgbImage, RgbaImage};

use super::*;

async fn shrink(bytes: Vec<u8>) -> Result<Option<RgbImage>, DiskError> {
    let b = Bench::new();
    let path = b.tools.save_attachment(&b.workspace, &b.session, &File { name: "a.b".into(), bytes }).await?;
    let Preview::Picture(shown) = b.tools.preview(&b.workspace, &b.session, &path, 0).await? else {
        panic!("it is no picture")
    };
    if shown.path == path {
        return Ok(None);
    }
    assert!(shown.path == "inbox/a-small.jpg" && shown.media_type == "image/jpeg");
    let small = b.tools.read(&b.workspace, &shown.path, 1_000_000).await?.unwrap();
    Ok(Some(image::load_from_memory(&small).unwrap().into_rgb8()))
}

fn transparent(width: u32, height: u32) -> Vec<u8> {
    let mut png = Vec::new();
    RgbaImage::new(width, height).write_with_encoder(PngEncoder::new(&mut png)).unwrap();
    png
}

#[tokio::test]
async fn a_large_photo_is_shrunk_and_turned_upright() {
    let mut jpeg = Vec::new();
    let mut encoder = JpegEncoder::new(&mut jpeg);
    let turn_clockwise = b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    encoder.set_exif_metadata(turn_clockwise.to_vec()).unwrap();
    encoder.encode_image(&RgbImage::from_fn(4000, 100, |x, _| Rgb([if x < 2000 { 0 } else { 255 }; 3]))).unwrap();
    assert_eq!(shrink(jpeg.clone()).await, Ok(None));

    // Phones append a video to a photo.
    jpeg.resize(6_000_000, 0);
    let small = shrink(jpeg).await.unwrap().unwrap();
    assert_eq!(small.dimensions(), (50, 2000));
    assert!(small[(25, 10)][0] < 10 && small[(25, 1990)][0] > 245);
}

#[tokio::test]
async fn a_very_long_picture_is_shrunk_onto_white() {
    let small = shrink(transparent(10, 10_000)).await.unwrap().unwrap();
    assert_eq!(small.dimensions(), (2, 2000));
    assert_eq!(small[(1, 1)], Rgb([255; 3]));
}

#[tokio::test]
async fn a_picture_that_can_be_neither_shrunk_nor_sent_says_why() {
    let gif = |length| [&b"GIF89a"[..], &vec![1; length]].concat();
    assert_eq!(shrink(gif(2_000_000)).await, Ok(None));
    assert!(shrink(gif(6_000_000)).await.unwrap_err().to_string().contains("only a sound JPEG or PNG"));

    let mut jpeg = Vec::new();
    JpegEncoder::new(&mut jpeg).encode_image(&RgbImage::new(8, 8)).unwrap();
    let frame = jpeg.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
    jpeg[frame + 5..frame + 9].fill(0xf0);
    assert!(shrink(jpeg).await.unwrap_err().to_string().contains("too many pixels"));
}

#[tokio::test]
async fn a_picture_that_is_read_is_typed_by_its_bytes_and_outlasts_its_file() {
    let b = Bench::new();
    b.put("work/shot.jpg", transparent(3, 3));
    let image = b.call("read_file", json!({ "path": "shot.jpg" })).await.image.unwrap();
    assert_eq!(image.media_type, "image/png");
    b.put("work/shot.jpg", "words");
    assert_eq!(b.tools.read(&b.workspace, &image.path, 1000).await, Ok(Some(transparent(3, 3))));
    assert_eq!(b.call("read_file", json!({ "path": "shot.jpg" })).await, ToolOutput::success("words"));
}

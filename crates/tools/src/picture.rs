//! Shrinks a picture to what models take. Providers would scale it down anyway, or refuse it.

use std::io::Cursor;

use baton_bot_core::ids::SessionId;
use baton_bot_core::ports::adapter::File;
use baton_bot_core::ports::workspaces::{Workspace, Workspaces};
use baton_bot_core::transcript::Image;
use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, ImageResult, Rgb, RgbImage};

use crate::Toolbox;
use crate::confined::Work;

/// A picture within both limits stays as it is.
const KEPT_BYTES: usize = 1_000_000;
const KEPT_SIDE: u32 = 8000;
/// The most that every provider takes.
const SENT_BYTES: usize = 3_750_000;
const SHRUNK_SIDE: u32 = 2000;
const QUALITY: u8 = 85;
/// A photo of 108 megapixels fits.
const DECODED_BYTES: u64 = 400_000_000;

/// That of a file that begins with `head`, if it is a picture that models take.
pub fn media_type(head: &[u8]) -> Option<&'static str> {
    use ImageFormat::{Gif, Jpeg, Png, WebP};
    let format = image::guess_format(head).ok().filter(|format| matches!(format, Gif | Jpeg | Png | WebP));
    format.map(|format| format.to_mime_type())
}

/// Saves what a model is to be shown in the inbox, since each later request loads it again.
pub async fn keep(
    toolbox: &Toolbox,
    workspace: &Workspace,
    owner: &SessionId,
    file: File,
    media_type: &str,
) -> Result<Image, String> {
    let small = toolbox.confined.run(Work::ShrinkPicture, &file.bytes).await.map_err(|error| error.to_string())?;
    let stem = file.name.rsplit_once('.').map_or(&*file.name, |(stem, _)| stem);
    let (shown, media_type) = match small.is_empty() {
        true => (file, media_type),
        false => (File { name: format!("{stem}-small.jpg"), bytes: small }, "image/jpeg"),
    };
    let path = toolbox.save_attachment(workspace, owner, &shown).await.map_err(|error| error.to_string())?;
    Ok(Image { path, media_type: media_type.into(), bytes: Vec::new() })
}

/// A smaller copy as JPEG, or `None` if the picture is sent as it is.
pub fn shrink(bytes: &[u8]) -> Result<Option<Vec<u8>>, String> {
    let size = decoder(bytes).map(|decoder| decoder.dimensions());
    let has_long_side = size.is_ok_and(|(width, height)| width.max(height) > KEPT_SIDE);
    if bytes.len() <= KEPT_BYTES && !has_long_side {
        return Ok(None);
    }
    match to_small_jpeg(bytes) {
        Ok(jpeg) => Ok(Some(jpeg)),
        Err(_) if bytes.len() <= SENT_BYTES && !has_long_side => Ok(None),
        Err(ImageError::Limits(_)) => {
            Err("it has too many pixels to be shown to a model. Ask for a smaller copy".into())
        }
        Err(_) => Err("it is too large to show a model, and only a sound JPEG or PNG is shrunk. Ask for one".into()),
    }
}

fn decoder(bytes: &[u8]) -> ImageResult<impl ImageDecoder> {
    ImageReader::new(Cursor::new(bytes)).with_guessed_format()?.into_decoder()
}

fn to_small_jpeg(bytes: &[u8]) -> ImageResult<Vec<u8>> {
    let mut decoder = decoder(bytes)?;
    let mut limits = image::Limits::default();
    limits.max_alloc = Some(DECODED_BYTES);
    limits.reserve(decoder.total_bytes())?;
    // Phones store a photo as the sensor saw it, and note how to turn it.
    let orientation = decoder.orientation()?;
    let mut picture = DynamicImage::from_decoder(decoder)?;
    if picture.width().max(picture.height()) > SHRUNK_SIDE {
        picture = picture.thumbnail(SHRUNK_SIDE, SHRUNK_SIDE);
    }
    picture.apply_orientation(orientation);
    let mut jpeg = Vec::new();
    JpegEncoder::new_with_quality(&mut jpeg, QUALITY).encode_image(&on_white(picture))?;
    Ok(jpeg)
}

/// JPEG has no transparency, and dark text on none would turn black on black.
fn on_white(picture: DynamicImage) -> RgbImage {
    let picture = picture.into_rgba8();
    RgbImage::from_fn(picture.width(), picture.height(), |x, y| {
        let [red, green, blue, alpha] = picture[(x, y)].0;
        Rgb([red, green, blue].map(|colour| 255 - (u16::from(255 - colour) * u16::from(alpha) / 255) as u8))
    })
}

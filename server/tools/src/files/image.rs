//! Making an image fit to send. It goes with every later request, so a large one is scaled down.

use std::io::{self, Cursor};
use std::sync::{Mutex, PoisonError};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use image::codecs::jpeg::JpegEncoder;
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits, Rgb, RgbImage};
use tine_model::Image;

use crate::Output;

/// Anthropic refuses a longer side once a request holds many images.
const MAX_SIDE: u32 = 2000;
const MAX_SENT_BYTES: usize = 500_000;
/// A small file can claim any number of pixels. This is enough for a photo of 64 million.
const MAX_DECODED_BYTES: u64 = 256 << 20;
const JPEG_QUALITY: u8 = 80;

/// By content, since a provider refuses the whole request over an image that is not what its name says.
pub(super) fn format(bytes: &[u8]) -> Option<ImageFormat> {
    let known = [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::Gif, ImageFormat::WebP];
    image::guess_format(bytes).ok().filter(|format| known.contains(format))
}

/// An image from a file, the clipboard or an MCP server, as the model gets it.
pub fn read_image(bytes: &[u8]) -> io::Result<Output> {
    // Reads run side by side, and each could take all the memory that one is allowed.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let format = format(bytes).ok_or_else(|| io::Error::other("it is not a PNG, JPEG, GIF or WebP. Convert it"))?;
    let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    fit(bytes, format).map_err(|error| match error {
        ImageError::Limits(_) => io::Error::other(format!(
            "the image has too many pixels: they take over {} MiB. Make a smaller copy",
            MAX_DECODED_BYTES >> 20
        )),
        error => io::Error::other(format!("the image is damaged ({}). Save it again", error.to_string().trim())),
    })
}

fn fit(bytes: &[u8], format: ImageFormat) -> Result<Output, ImageError> {
    // Even a small one is decoded, since a damaged image would make the provider refuse every later request.
    let (mut picture, orientation) = decode(bytes, format)?;
    let size = format!("{}x{}", picture.width(), picture.height());
    let mut side = picture.width().max(picture.height());
    if side <= MAX_SIDE && bytes.len() <= MAX_SENT_BYTES && orientation == Orientation::NoTransforms {
        return Ok(output(bytes, format, &size));
    }
    if side > MAX_SIDE {
        side = MAX_SIDE;
        picture = picture.thumbnail(side, side);
    }
    picture.apply_orientation(orientation);
    let describe = |picture: &DynamicImage| format!("{size}, shown at {}x{}", picture.width(), picture.height());
    // Text in a screenshot stays sharper as a PNG.
    if format != ImageFormat::Jpeg {
        let mut png = Vec::new();
        picture.write_to(Cursor::new(&mut png), ImageFormat::Png)?;
        if png.len() <= MAX_SENT_BYTES {
            return Ok(output(&png, ImageFormat::Png, &describe(&picture)));
        }
    }
    loop {
        let mut jpeg = Vec::new();
        JpegEncoder::new_with_quality(&mut jpeg, JPEG_QUALITY).encode_image(&on_white(&picture))?;
        if jpeg.len() <= MAX_SENT_BYTES {
            return Ok(output(&jpeg, ImageFormat::Jpeg, &describe(&picture)));
        }
        side = side * 3 / 4;
        picture = picture.thumbnail(side, side);
    }
}

/// Of an animation, the first frame.
fn decode(bytes: &[u8], format: ImageFormat) -> Result<(DynamicImage, Orientation), ImageError> {
    let mut limits = Limits::default();
    limits.max_alloc = Some(MAX_DECODED_BYTES);
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    reader.limits(limits.clone());
    let mut decoder = reader.into_decoder()?;
    limits.reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    Ok((DynamicImage::from_decoder(decoder)?, orientation))
}

/// A JPEG has no transparency, and dark text on a clear ground would vanish on black.
fn on_white(picture: &DynamicImage) -> RgbImage {
    if !picture.color().has_alpha() {
        return picture.to_rgb8();
    }
    let clear = picture.to_rgba8();
    RgbImage::from_fn(clear.width(), clear.height(), |x, y| {
        let [red, green, blue, alpha] = clear.get_pixel(x, y).0.map(u32::from);
        Rgb([red, green, blue].map(|color| ((color * alpha + 255 * (255 - alpha)) / 255) as u8))
    })
}

fn output(bytes: &[u8], format: ImageFormat, size: &str) -> Output {
    let media_type = format.to_mime_type();
    let image = Image { media_type: media_type.to_owned(), data: BASE64_STANDARD.encode(bytes) };
    Output { images: vec![image], ..Output::ok(format!("[{media_type}, {size}]")) }
}

// Each type of image, with queries, a sampler in the source and a swapped order of channels.
//
// RUN: check {} --mcpu {tahiti,gfx700,fiji,gfx900} --global 1 --local 1 --arg i32[10] --arg image1d(bgra):u8[16]=iota --arg image1d_buffer(rg):i16[8]=iota --arg image1d_array(4x3):u32[12]=iota --arg image2d_array(2x2x3):f16[12]=iota --arg image3d(2x3x4):i32[24]=iota
// NO-FINDINGS
// BUFFER 0: [10, 7, 9, 11, 23, 3, 3, 234, 1, 1][i]
// RUN: verify {} --against llc --mcpu {tahiti,gfx700,fiji,gfx900} --global 1 --local 1 --arg i32[10] --arg image1d(bgra):u8[16]=iota --arg image1d_buffer(rg):i16[8]=iota --arg image1d_array(4x3):u32[12]=iota --arg image2d_array(2x2x3):f16[12]=iota --arg image3d(2x3x4):i32[24]=iota
// BUFFER 0: [10, 7, 9, 11, 23, 3, 3, 234, 1, 1][i]

constant sampler_t wraps = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;

kernel void look(global int *out, read_only image1d_t line, read_only image1d_buffer_t buffer,
                 read_only image1d_array_t lines, read_only image2d_array_t layers, read_only image3d_t volume)
{
    out[0] = read_imagef(line, wraps, 1.6f).x * 255 + 0.5f;
    out[1] = read_imagei(buffer, 3).y;
    out[2] = read_imageui(lines, (int2)(1, 2)).x;
    out[3] = read_imagef(layers, (int4)(1, 1, 2, 0)).x;
    out[4] = read_imagei(volume, (int4)(1, 2, 3, 0)).x;
    out[5] = get_image_array_size(lines);
    out[6] = get_image_array_size(layers);
    int4 size = get_image_dim(volume);
    out[7] = 100 * size.x + 10 * size.y + size.z;
    out[8] = get_image_channel_order(line) == CLK_BGRA && get_image_channel_order(buffer) == CLK_RG;
    out[9] = get_image_channel_data_type(line) == CLK_UNORM_INT8 && get_image_channel_data_type(layers) == CLK_HALF_FLOAT;
}

//! An OpenCL 1.2 platform with one device, which the system's ICD loader finds through `dispatch`.
#![allow(non_snake_case)]

mod answer;
mod buffer_commands;
mod buffers;
mod build;
mod cache;
mod contexts;
mod dispatch;
mod events;
mod executable;
mod handle;
mod image_commands;
mod images;
mod kernels;
mod platform;
mod programs;
mod queues;
mod samplers;

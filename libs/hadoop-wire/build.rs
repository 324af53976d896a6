//! Compiles every file in `proto/`, without `protoc`.

use std::error::Error;
use std::fs;

use prost_build::{Config, Service, ServiceGenerator};

/// Makes the request of each method an `ipc::Call`.
struct Calls;

impl ServiceGenerator for Calls {
    fn generate(&mut self, service: Service, out: &mut String) {
        let protocol = match service.proto_name.as_str() {
            "ClientDatanode" => "CLIENT_DATANODE",
            "HaService" => "HA_SERVICE",
            "UserMappings" => "USER_MAPPINGS",
            name if name.starts_with("NameNode") => "NAME_NODE",
            name => panic!("the service {name} needs a protocol name in build.rs"),
        };
        for method in service.methods {
            out.push_str(&format!(
                "impl crate::ipc::Call for {} {{
                    const PROTOCOL: &'static str = crate::ipc::protocol::{protocol};
                    const METHOD: &'static str = {:?};
                    type Response = {};
                }}\n",
                method.input_type, method.proto_name, method.output_type
            ));
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    let mut files = Vec::new();
    for entry in fs::read_dir("proto")? {
        files.push(entry?.path());
    }
    files.sort();
    let descriptors = protox::compile(files, ["proto"])?;
    Config::new().service_generator(Box::new(Calls)).compile_fds(descriptors)?;
    Ok(())
}
